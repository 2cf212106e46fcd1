"""One input file, unpacked and decoded as it is read."""

import gzip
import re
import zlib
from collections.abc import Generator, Iterator
from functools import cached_property
from io import BufferedReader
from itertools import chain
from pathlib import Path

from ..errors import InputError
from .decoding import decode, wide_or_marked_encoding
from .limits import MAX_LINE_CHARS, check_document_length
from .notes import Notes

BLOCK_BYTES = 1 << 16
LINE_BREAK = re.compile(r"\r\n|\r|\n")
BINARY_KINDS = {
    b"PK\x03\x04": "a zip archive, or a Word or Excel file. Unpack it, or save it as text or CSV",
    b"%PDF-": "a PDF. Extract its text first",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file. Save it as text or CSV",
    b"{\\rtf": "rich text. Save it as plain text",
    b"\x1f\x8b": "compressed twice. Unpack it once",
}


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def suffix(path: Path) -> str:
    """The ending that tells the file's kind: in lower case, and without .gz."""
    return path.name[len(stem(path)) :].lower().removesuffix(".gz")


class Source:
    """A file that is read once, from start to end. `head` looks ahead without using it up."""

    def __init__(self, path: Path, notes: Notes, folder: Path | None = None) -> None:
        self.path, self.notes, self.folder = path, notes, folder
        self.name = str(path)
        self._raw = self._read_blocks()
        self.start = next(self._raw, b"")

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *_: object) -> None:
        self._raw.close()

    def where(self, line: int) -> str:
        return f"{self.name}, line {line}"

    @property
    def is_docbin(self) -> bool:
        return self.start[:2] in (b"\x78\x9c", b"\x78\x01", b"\x78\xda")

    @property
    def binary_kind(self) -> str | None:
        """What the file is and what to do about it, if it is not text."""
        for magic, kind in BINARY_KINDS.items():
            if self.start.startswith(magic):
                return kind
        if self.start[257:263] in (b"ustar\0", b"ustar "):
            return "a tar archive. Unpack it"
        if self.is_docbin:
            return "a DocBin"
        if b"\0" in self.start[:4096] and not wide_or_marked_encoding(self.start):
            return "binary data. Save it as UTF-8 text"
        return None

    @cached_property
    def head(self) -> str:
        """The beginning of the text, long enough to tell its format."""
        head = ""
        while len(head) < BLOCK_BYTES // 2 and (text := next(self._decoded, None)):
            head += text
        return head

    @cached_property
    def head_lines(self) -> list[str]:
        """The whole lines in `head`, or the beginning of a first line that is longer."""
        lines = LINE_BREAK.split(self.head)
        return lines[:-1] if len(lines) > 1 and len(self.head) >= BLOCK_BYTES // 2 else lines

    def blocks(self) -> Iterator[bytes]:
        return chain([self.start] if self.start else [], self._raw)

    def chunks(self) -> Iterator[str]:
        return chain([self.head] if self.head else [], self._decoded)

    def document(self, fix: str = "Split it into parts.") -> str:
        """The whole text, with its line breaks as they are."""
        text = ""
        for chunk in self.chunks():
            text += chunk
            check_document_length(len(text), self.name, fix)
        return text

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its line break."""
        number, after_return = 1, False
        pending: list[str] = []
        pending_length = 0
        for chunk in self.chunks():
            *whole, rest = LINE_BREAK.split(chunk.removeprefix("\n") if after_return else chunk)
            after_return = chunk.endswith("\r")
            if whole:
                whole[0] = "".join([*pending, whole[0]])
                pending, pending_length = [], 0
            yield from enumerate(whole, number)
            number += len(whole)
            pending.append(rest)
            pending_length += len(rest)
            if pending_length > MAX_LINE_CHARS:
                raise InputError(
                    f"{self.where(number)}: the line is longer than the limit of "
                    f"{MAX_LINE_CHARS:,} characters. Put each record on a line of its own."
                )
        if pending_length:
            yield number, "".join(pending)

    @cached_property
    def _decoded(self) -> Iterator[str]:
        if kind := self.binary_kind:
            raise InputError(f"{self.name} is not a text file: it is {kind}.")
        return decode(self.blocks(), self.name, self.notes)

    def _read_blocks(self) -> Generator[bytes, None, None]:
        try:
            with self.path.open("rb") as file:
                stream: BufferedReader | gzip.GzipFile = file
                if file.peek(2)[:2] == b"\x1f\x8b":
                    stream = gzip.GzipFile(fileobj=file)
                while block := stream.read(BLOCK_BYTES):
                    yield block
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: the .gz is damaged or cut off ({error}).") from None
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror}.") from None
