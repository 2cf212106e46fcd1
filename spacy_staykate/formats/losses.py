"""What a format cannot hold, counted in the same words by every writer."""

from collections.abc import Collection

from ..types import Record
from .notes import Notes
from .review import is_suggestion

IDS = "ids left out"
UNLABELLED = "unlabelled records written as having no entity"
FIELDS = "records whose own fields were left out"
SPAN_FIELDS = "spans and relations whose own fields were left out"
FRAGMENTS = "discontinuous spans written from their first fragment to their last"
RELATIONS = "relations left out"


def note_losses(record: Record, notes: Notes, *losses: str, kept: Collection[str] = ()) -> None:
    """Count each of `losses` that the record suffers. The fields in `kept` are written."""
    spans = record.spans or []
    counts = {
        IDS: record.id is not None,
        UNLABELLED: record.spans is None,
        FIELDS: bool(record.extra.keys() - {"reviewed", *kept}),
        SPAN_FIELDS: sum(bool(span.extra.keys() - {"fragments", *kept}) for span in spans)
        + sum(bool(relation.extra) for relation in record.relations),
        FRAGMENTS: sum("fragments" in span.extra for span in spans),
        RELATIONS: len(record.relations),
    }
    for loss in losses:
        notes.add(loss, count=counts[loss])
    if FIELDS in losses and is_suggestion(record):
        notes.add("unreviewed records that will read as gold, since the format has no such mark")


def one_word(label: str, notes: Notes) -> str:
    word = "_".join(label.split())
    notes.add("labels written with _ in place of a space", count=word != label)
    return word
