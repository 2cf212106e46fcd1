"""XML elements one at a time. No entity is expanded and no other file is opened."""

from collections.abc import Iterator
from typing import NoReturn
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat

from ..errors import InputError
from .limits import MAX_LINE_CHARS, MAX_NESTING
from .source import Source

LINE = "{line}"


def xml_elements(source: Source, root: str, tag: str, kind: str) -> Iterator[Element]:
    """Each `tag` under `root`. Names are in lower case, and the attribute LINE holds the line."""
    parser = _Parser(source, root, tag, kind)
    for number, chunk in enumerate(source.chunks()):
        if number == 0:
            # XML forbids blank lines above its declaration, but editors leave them.
            stripped = chunk.lstrip()
            parser.skipped_lines = chunk.count("\n", 0, len(chunk) - len(stripped))
            chunk = stripped
        yield from parser.feed(chunk)
    yield from parser.feed("", final=True)


class _Parser:
    def __init__(self, source: Source, root: str, tag: str, kind: str) -> None:
        self._source, self._root, self._tag, self._kind = source, root, tag, kind
        self._open: list[tuple[Element, list[str]]] = []
        self._finished: list[Element] = []
        self._held_chars = self.skipped_lines = 0
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._characters
        self._expat.EntityDeclHandler = self._expat.SkippedEntityHandler = self._entity

    def feed(self, text: str, final: bool = False) -> list[Element]:
        self._held_chars += len(text)
        if self._held_chars > MAX_LINE_CHARS:
            self._refuse(
                f"a <{self._tag}> is longer than the limit of {MAX_LINE_CHARS:,} characters"
            )
        try:
            self._expat.Parse(text, final)
        except expat.ExpatError as error:
            where = self._source.where(error.lineno + self.skipped_lines)
            raise InputError(f"{where}: not valid XML: {expat.ErrorString(error.code)}.") from None
        finished, self._finished = self._finished, []
        return finished

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2].lower()
        if not self._open and name != self._root:
            self._refuse(f"this XML begins with <{name[:40]}>, so it is not {self._kind}")
        if len(self._open) >= MAX_NESTING:
            self._refuse(f"the XML is nested deeper than the limit of {MAX_NESTING} levels")
        attributes = {key.lower(): value for key, value in attributes.items()}
        attributes[LINE] = str(self._expat.CurrentLineNumber + self.skipped_lines)
        if len(self._open) > 1:
            element = SubElement(self._open[-1][0], name, attributes)
        else:
            element = Element(name, attributes)
        self._open.append((element, []))

    def _characters(self, text: str) -> None:
        if len(self._open) > 1:
            self._open[-1][1].append(text)

    def _end(self, _: str) -> None:
        element, parts = self._open.pop()
        element.text = "".join(parts)
        if len(self._open) == 1:
            self._held_chars = 0
            self._finished += [element] if element.tag == self._tag else []
        elif self._open and self._open[-1][0].tag == "text":
            # Markup inside a text, such as <i>, is part of it.
            self._open[-1][1].append(element.text)

    def _entity(self, name: str, *_: object) -> NoReturn:
        self._refuse(f"the entity &{name[:40]}; is not expanded. Write its characters in its place")

    def _refuse(self, reason: str) -> NoReturn:
        line = self._expat.CurrentLineNumber + self.skipped_lines
        raise InputError(f"{self._source.where(line)}: {reason}.")
