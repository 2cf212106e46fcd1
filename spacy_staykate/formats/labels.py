"""Keeping, dropping and merging labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ..types import Record
from .spans import with_spans


@dataclass(frozen=True)
class LabelMap:
    """Renames labels, then keeps or drops them by their old or their new name."""

    keep: Collection[str] = ()
    drop: Collection[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)

    def new_name(self, label: str) -> str | None:
        """What `label` becomes; None if it is dropped."""
        names = {label, self.rename.get(label, label)}
        if not names.isdisjoint(self.drop) or (self.keep and names.isdisjoint(self.keep)):
            return None
        return self.rename.get(label, label)

    def apply(self, record: Record) -> Record:
        """A record with the labels mapped. A dropped span takes its relations with it."""
        if record.spans is None or not (self.keep or self.drop or self.rename):
            return record
        spans = [
            replace(span, label=name) if (name := self.new_name(span.label)) else None
            for span in record.spans
        ]
        return with_spans(record, spans)
