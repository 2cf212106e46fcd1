"""A CSV file with one row a mention, whose cells a spreadsheet neither runs nor rewrites."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..types import Record
from .shards import FAILED_FIELD

COLUMNS = ("record", "id", "start", "end", "label", "text", "error")
OWN_FIELDS = (FAILED_FIELD, "reviewed")
MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
FORMULA = re.compile(r"""\s*[=+\-@＝＋－＠]|['\t\r\n]""")
SAFE_INTEGER = re.compile(r"0|[1-9]\d{0,10}")
CONVERTED = re.compile(
    rf"[$€£(.]?\d[\d\s.,:/%)+\-e]*([ap]m)?|{MONTH}[\s\-/.]?\d[\d\s,\-/]*"
    rf"|\d+[\s\-/.]?{MONTH}[\d\s\-/]*|true|false",
    re.IGNORECASE,
)


def as_text(value: Any) -> str:
    """A cell. An apostrophe goes before a would-be formula, date or reformatted number."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    bare = value.strip()
    converted = CONVERTED.fullmatch(bare) and not SAFE_INTEGER.fullmatch(value)
    return f"'{value}" if converted or FORMULA.match(value) else value


def write_mentions(records: Callable[[], Iterable[Record]], path: Path) -> None:
    """Write the mentions and failed sentences. The records are read twice, first for columns."""
    names = dict.fromkeys(name for record in records() for name in record.extra)
    fields = [name for name in names if name not in OWN_FIELDS]
    header = [*COLUMNS, *(f"input.{name}" if name in COLUMNS else name for name in fields)]
    # Excel reads UTF-8 only after a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(map(as_text, header))
        for number, record in enumerate(records(), 1):
            own = [record.extra.get(name) for name in fields]
            for start, end, label, error in sorted(_findings(record)):
                text = record.text[start:end]
                row = [number, record.id, start, end, label, text, error, *own]
                writer.writerow(map(as_text, row))


def _findings(record: Record) -> Iterator[tuple[int, int, str, str]]:
    for span in record.spans or ():
        yield span.start, span.end, span.label, ""
    for failure in record.extra.get(FAILED_FIELD, ()):
        yield failure["start"], failure["end"], "", failure["error"] or "failed"
