"""Choosing the format to write, and writing it atomically."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..errors import ConfigError
from ..types import Record
from . import docbin
from . import records as record_file
from .atomic import atomic_path
from .notes import Notes
from .spans import check_record

TEXT_WRITERS: dict[str, Callable[[Iterable[Record], TextIO, Notes], None]] = {
    "records": record_file.write,
}
WRITE_FORMATS = (*TEXT_WRITERS, "docbin")
SUFFIXES = {".spacy": "docbin"}


def write_records(records: Iterable[Record], path: str | Path, *, format: str | None = None) -> int:
    """Write the records, all or none, and return their number. A name ending in .gz is packed."""
    format = format or _format_of(path)
    if format not in WRITE_FORMATS:
        choices = ", ".join(WRITE_FORMATS)
        raise ConfigError(f"{format!r} is not a format to write. Choose from: {choices}.")
    path, notes, count = Path(path), Notes(), 0

    def checked() -> Iterator[Record]:
        nonlocal count
        for count, record in enumerate(records, 1):
            yield check_record(record, f"{path}, record {count}")

    with atomic_path(path) as temporary, _open(temporary, path.suffix.lower() == ".gz") as file:
        if format == "docbin":
            docbin.write(checked(), file, notes)
        else:
            # A backslash escape is also how JSON spells half a character.
            with io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as stream:
                TEXT_WRITERS[format](checked(), stream, notes)
    notes.report(path)
    return count


def _format_of(path: str | Path) -> str:
    return SUFFIXES.get(Path(str(path).lower().removesuffix(".gz")).suffix, "records")


@contextmanager
def _open(path: Path, packed: bool) -> Iterator[Any]:
    with gzip.GzipFile(path, "wb", 6, mtime=0) if packed else path.open("wb") as file:
        yield file
