"""Label definitions from a file, and keeping, dropping and merging labels."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError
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


def read_label_definitions(path: str | Path) -> dict[str, str]:
    """Each label with its definition."""
    data = json.loads(Path(path).read_text(encoding="utf-8-sig"))
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected a mapping from label to definition.")
    return data
