"""Recognising a format from its content, and reading a file or a folder."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import ConfigError, InputError
from ..types import Record
from . import brat, conll, docbin, pubtator, text
from .columns import find_layout
from .jsonstream import json_values
from .notes import Notes
from .records import record_from_json
from .source import Source
from .spans import check_record, trim_spans

Reader = Callable[[Source], Iterator[tuple[str, Record]]]
READERS: dict[str, Reader] = {
    "records": lambda source: ((w, record_from_json(v, w)) for w, v in json_values(source)),
    "docbin": docbin.read,
    "brat": brat.read,
    "conll": conll.read,
    "pubtator": pubtator.read,
    "text": text.read,
}
READ_FORMATS = tuple(READERS)


def read_records(path: str | Path, *, format: str | None = None) -> Iterator[Record]:
    """Stream the records of a file, or of the files in a folder in the order of their names."""
    path = Path(path)
    if format is not None and format not in READERS:
        raise ConfigError(f"{format!r} is not a format to read. Choose from: {', '.join(READERS)}.")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    return _read(path, format)


def _read(path: Path, format: str | None) -> Iterator[Record]:
    notes = Notes()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if path.is_dir() and (
            file.is_dir() or file.suffix in (".ann", ".conf") or file.name[0] == "."
        ):
            continue
        with Source(file, notes, path if path.is_dir() else None) as source:
            for where, record in READERS[format or _recognise(source)](source):
                yield trim_spans(check_record(record, where), where, notes)
    notes.report(path)


def _recognise(source: Source) -> str:
    if source.is_docbin:
        return "docbin"
    if source.path.suffix in (".ann", ".txt") and brat.sibling(source.path, ".ann"):
        return "brat"
    if re.match(r"\s*(\[\s*)?\{", source.head):
        return "records"
    if pubtator.looks_like(source.head_lines):
        return "pubtator"
    return "conll" if find_layout(source.head_lines) else "text"
