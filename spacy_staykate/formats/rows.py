"""The rows of a CSV or TSV file, and its header, wherever that stands."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from ..errors import InputError
from .fields import folded
from .limits import MAX_DOCUMENT_CHARS
from .source import Source

DELIMITERS = "\t,;|"
MAX_HEADER_LINE = 20
CODE_FENCE = re.compile(r"```\w*\s*")
QUOTED = re.compile(r'"(?:[^"]|"")*+"')
OPEN_QUOTE = re.compile(r'"(?:[^"]|"")*+')


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    cells: list[str]

    @property
    def names(self) -> list[str]:
        return [folded(cell) for cell in self.cells]

    def column(self, *names: str) -> int | None:
        """The column of the first of `names` that is present."""
        return next((self.names.index(name) for name in names if name in self.names), None)


def find_header(source: Source, is_header: Callable[[Header], bool]) -> Header | None:
    """The first line that `is_header` accepts, cut at the delimiter that gives most columns."""
    for number, line in enumerate(source.head_lines[:MAX_HEADER_LINE], 1):
        headers = [Header(number, mark, cells(line, mark)) for mark in DELIMITERS]
        for header in sorted(headers, key=lambda header: -len(header.cells)):
            if is_header(header):
                return header
    return None


def cells(line: str, delimiter: str) -> list[str]:
    """The cells of one line on its own, for a first look."""
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in row]


def head_rows(source: Source, header: Header, count: int = 200) -> list[list[str]]:
    """The first rows under the header that are not empty, as far as they can be read."""
    found = []
    try:
        lines = enumerate(source.head_lines[header.line :], header.line + 1)
        for _, row in islice(rows(lines, header.delimiter, source), count):
            found += [row] if any(cell.strip() for cell in row) else []
    except InputError:
        pass
    return found


def rows(
    lines: Iterable[tuple[int, str]], delimiter: str, source: Source
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it begins."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARS + 1))
    lines = iter(lines)
    for number, line in lines:
        if CODE_FENCE.fullmatch(line):
            source.notes.add("Markdown fences left out", source.where(number))
            continue
        plain = line.split(delimiter)
        if '"' not in line or _has_bare_quotes(plain, delimiter):
            yield number, [_unquoted(cell) for cell in plain]
            continue
        rest = (f"{text}\n" for _, text in chain([(number, line.rstrip(" "))], lines))
        try:
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
            yield number, next(reader)
        except csv.Error as error:
            raise InputError(f"{source.where(number)}: {_cause(error)}") from None


def _has_bare_quotes(plain: list[str], delimiter: str) -> bool:
    """Whether the line is from a program that writes a quotation mark like any other character."""
    if plain.count('"') == 1 and sum(cell.count('"') for cell in plain) == 1:
        return delimiter == "\t" or plain[-1] != '"'
    return not any(OPEN_QUOTE.fullmatch(cell.lstrip(" ")) for cell in plain)


def _unquoted(cell: str) -> str:
    quoted = cell.strip(" ")
    return quoted[1:-1].replace('""', '"') if QUOTED.fullmatch(quoted) else cell


def _cause(error: csv.Error) -> str:
    if "limit" in str(error):
        return (
            f"a cell is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters, or its "
            "quotation mark is never closed."
        )
    return 'a quoted cell is not closed where it should be. Inside one, write " as "".'
