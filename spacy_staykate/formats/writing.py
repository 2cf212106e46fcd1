"""Choosing the format to write, and writing it atomically."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from ..errors import ConfigError, InputError
from ..types import Record
from . import bioc_writer, brat, conll, docbin, doccano, label_studio, prodigy, pubtator
from . import records as record_file
from .atomic import atomic_path
from .notes import Notes
from .source import suffix
from .spans import check_record, trim_spans

TEXT_WRITERS: dict[str, Callable[[Iterable[Record], TextIO, Notes], None]] = {
    "records": record_file.write,
    "prodigy": prodigy.write,
    "doccano": doccano.write,
    "label-studio": label_studio.write,
    "conll": conll.write,
    "pubtator": pubtator.write,
    "bioc": bioc_writer.write,
}
WRITE_FORMATS = (*TEXT_WRITERS, "docbin", "brat")
SUFFIXES = {
    **dict.fromkeys((".conll", ".iob", ".iob2", ".bio", ".tsv"), "conll"),
    ".spacy": "docbin",
    ".pubtator": "pubtator",
    ".xml": "bioc",
}
MISLEADING_SUFFIXES = (".csv", ".xlsx", ".ann")


def write_records(records: Iterable[Record], path: str | Path, *, format: str | None = None) -> int:
    """Write the records, all or none, and return their number. A name ending in .gz is packed."""
    format = format or _format_of(path)
    if format not in WRITE_FORMATS:
        choices = ", ".join(WRITE_FORMATS)
        raise ConfigError(f"{format!r} is not a format to write. Choose from: {choices}.")
    path, notes, count = Path(path), Notes(), 0
    _check_target(path, format)

    def checked() -> Iterator[Record]:
        nonlocal count
        for count, record in enumerate(records, 1):
            where = f"{path}, record {count}"
            check_record(record, where)
            yield record if format == "records" else trim_spans(record, where, notes)

    with atomic_path(path) as temporary:
        if format == "brat":
            brat.write(checked(), temporary, notes)
        else:
            _write_file(checked(), temporary, format, path.suffix.lower() == ".gz", notes)
    notes.report(path)
    return count


def _write_file(
    records: Iterable[Record], path: Path, format: str, packed: bool, notes: Notes
) -> None:
    file: Any
    with gzip.GzipFile(path, "wb", 6, mtime=0) if packed else path.open("wb") as file:
        if format == "docbin":
            docbin.write(records, file, notes)
            return
        # A backslash escape is also how JSON spells half a character.
        with io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as stream:
            TEXT_WRITERS[format](records, stream, notes)


def _format_of(path: str | Path) -> str:
    if Path(path).is_dir() or str(path).endswith(("/", "\\")):
        return "brat"
    if (ending := suffix(Path(path))) in MISLEADING_SUFFIXES:
        raise ConfigError(
            f"{path}: no format is written as {ending}. Use .jsonl, or choose one with --to: "
            f"{', '.join(WRITE_FORMATS)}."
        )
    return SUFFIXES.get(ending, "records")


def _check_target(path: Path, format: str) -> None:
    if format != "brat":
        if path.is_dir():
            raise InputError(f"{path} is a folder, and {format} is written to a file. Name one.")
    elif path.exists() and (not path.is_dir() or any(path.iterdir()) or path.samefile(".")):
        # It may hold an expert's work.
        raise InputError(f"{path} is in use, and brat is written to a new folder. Name one.")
