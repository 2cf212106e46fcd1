"""CoNLL: a token and its tag on each line, and a blank line after each sentence."""

from collections.abc import Iterator

from ..errors import InputError
from ..types import Record
from .columns import KEYED_COMMENT, Layout, find_layout, is_boundary
from .source import Source
from .tags import TaggedSentence

MAX_TITLE_LINES = 5


def read(source: Source) -> Iterator[tuple[str, Record]]:
    layout = find_layout(source.head_lines) or Layout("\t", 2, 0, 1)
    sentence = None
    for number, line in _token_lines(source, layout):
        if line is None:
            if sentence:
                yield sentence.where, sentence.record()
            sentence = None
            continue
        where, cells = source.where(number), layout.split(line)
        if len(cells) <= layout.tag:
            if len(cells) < 2 or not layout.is_tag(cells[-1]):
                raise InputError(f"{where}: {line[:60]!r} is not a token followed by its tag.")
            cells = [cells[0]] * layout.tag + [cells[-1]]
        if not cells[layout.token].strip():
            source.notes.add("tokens without text left out", where)
            continue
        sentence = sentence or TaggedSentence(where)
        sentence.add(cells[layout.token], cells[layout.tag], where, layout.bare_labels)
    if sentence:
        yield sentence.where, sentence.record()


def _token_lines(source: Source, layout: Layout) -> Iterator[tuple[int, str | None]]:
    """Each token's line, and None where a sentence ends."""
    title_end = _title_end(source.head_lines, layout)
    for number, line in source.lines():
        line = line.removeprefix("\ufeff")
        if is_boundary(line):
            yield number, None
        elif number <= title_end or _is_comment(line, layout):
            source.notes.add("comment and title lines left out", source.where(number))
        elif layout.separator == "|":
            yield from ((number, item) for item in line.split())
            yield number, None
        else:
            yield number, line


def _is_token(line: str, layout: Layout) -> bool:
    cells = layout.split(line.split()[0] if layout.separator == "|" else line)
    return len(cells) > layout.tag and layout.is_tag(cells[layout.tag])


def _is_comment(line: str, layout: Layout) -> bool:
    if not line.startswith("#"):
        return False
    if layout.separator == "\t" and "\t" not in line:
        return len(line.split()) != layout.width or not _is_token(line, layout)
    return not _is_token(line, layout) or ("\t" not in line and bool(KEYED_COMMENT.match(line)))


def _title_end(lines: list[str], layout: Layout) -> int:
    """How many lines stand above the first token. A faulty first token is not a title."""
    for index, line in enumerate(lines[: MAX_TITLE_LINES + 1]):
        if not is_boundary(line) and _is_token(line, layout):
            above = lines[index - 1] if index else ""
            return index if is_boundary(above) or len(above.split()) > layout.width else 0
    return 0
