"""JSON values one at a time, whether they stand a line each, indented, or in one long array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .limits import MAX_LINE_CHARS, MAX_NESTING
from .source import Source

# A byte order mark can stand between values where files were joined; DOS ends a file with Ctrl-Z.
SPACE = re.compile(r"[\s\ufeff\x1a]*")
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
SURROGATE = re.compile("[\ud800-\udfff]")
# An error this near the end of the buffer may be a literal or an escape that is cut in two.
LONGEST_LITERAL = 16


def json_values(source: Source) -> Iterator[tuple[str, Any]]:
    """Each top-level value, or each item of a top-level array, with the place where it begins."""
    cursor = _Cursor(source)
    while cursor.peek():
        if not cursor.skip("["):
            yield cursor.value()
            cursor.skip(",")
            continue
        while not cursor.skip("]"):
            if not cursor.peek():
                raise InputError(f"{cursor.where}: the JSON list has no end. Is the file cut off?")
            yield cursor.value()
            if not cursor.skip(",") and cursor.peek() not in ("]", ""):
                raise InputError(f"{cursor.where}: not valid JSON: a comma is missing.")


def parse_json(text: str, where: str) -> Any:
    """JSON that stands inside a cell or an element of another format."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise _too_deep(where) from None
    except ValueError:
        raise InputError(f"{where}: {text[:60]!r} is not valid JSON.") from None
    if _is_too_deep(value):
        raise _too_deep(where)
    return _whole_characters(value)[0] if ESCAPED_SURROGATE.search(text) else value


class _Cursor:
    def __init__(self, source: Source) -> None:
        self._source, self._chunks = source, source.chunks()
        self._buffer, self._position, self._line = "", 0, 1
        self._decode = json.JSONDecoder(object_pairs_hook=self._object).raw_decode

    @property
    def where(self) -> str:
        return self._source.where(self._line)

    def peek(self) -> str:
        """The next character that is not white space; empty at the end of the file."""
        while True:
            space = SPACE.match(self._buffer, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self._position += found
        return found

    def value(self) -> tuple[str, Any]:
        where = self.where
        value, end = self._parse()
        raw = self._buffer[self._position : end]
        self._advance(end)
        if raw.count("[") + raw.count("{") > MAX_NESTING and _is_too_deep(value):
            raise _too_deep(where)
        if ESCAPED_SURROGATE.search(raw):
            value, count = _whole_characters(value)
            self._source.notes.add("halves of a character replaced by U+FFFD", where, count)
        return where, value

    def _parse(self) -> tuple[Any, int]:
        while True:
            try:
                return self._decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - LONGEST_LITERAL
                line = self._line + self._buffer.count("\n", self._position, error.pos)
                if not ((near_end or "Unterminated" in error.msg) and self._read_more()):
                    at = f" on line {line}" if line != self._line else ""
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    seen = error.doc[max(error.pos - 30, self._position) : error.pos + 10]
                    raise InputError(
                        f"{self.where}: not valid JSON: {cause}{at}, near {seen!r}."
                    ) from None
            except RecursionError:
                raise _too_deep(self.where) from None
            except InputError:
                raise
            except ValueError:
                raise InputError(f"{self.where}: a number has too many digits.") from None

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        data = dict(pairs)
        if len(data) < len(pairs):
            for key, value in pairs:
                if data[key] is not value and data[key] != value:
                    raise InputError(f"{self.where}: the key {key!r} has two values. Keep one.")
        return data

    def _advance(self, end: int) -> None:
        self._line += self._buffer.count("\n", self._position, end)
        self._position = end

    def _read_more(self) -> bool:
        """Double what is left of the buffer, so that a long value is parsed only a few times."""
        parts = [self._buffer[self._position :]]
        held = length = len(parts[0])
        if held > MAX_LINE_CHARS:
            raise InputError(
                f"{self.where}: the record is longer than the limit of {MAX_LINE_CHARS:,} "
                "characters. Split it into parts."
            )
        while length <= min(2 * held, MAX_LINE_CHARS) and (chunk := next(self._chunks, None)):
            parts.append(chunk)
            length += len(chunk)
        if length > held:
            self._buffer, self._position = "".join(parts), 0
        return length > held


def _whole_characters(value: Any) -> tuple[Any, int]:
    """JSON can spell half of a UTF-16 pair, which neither UTF-8 nor spaCy can hold."""
    repaired, count = SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(repaired) if count else value, count


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def _too_deep(where: str) -> InputError:
    return InputError(f"{where}: the JSON is nested deeper than the limit of {MAX_NESTING} levels.")
