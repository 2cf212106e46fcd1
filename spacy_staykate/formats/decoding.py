"""From bytes to text, a block at a time: UTF-8, UTF-16, UTF-32 or Windows-1252."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ..errors import InputError
from .notes import Notes

BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
UTF8_SEQUENCE = re.compile(
    rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"
)
XML_ENCODING = re.compile(
    rb"<\?xml[^>]*encoding=.((?:iso-8859-|windows-|koi8|shift_jis|euc-|gb|big5)[\w-]*)",
    re.IGNORECASE,
)
HIGH_BYTE = re.compile(rb"[\x80-\xff]")


def wide_or_marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte order mark, or a zero in every other byte, gives away."""
    for mark, encoding in BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0:2000:2], start[1:2000:2]
    if odd.count(0) > len(odd) / 2 and even.count(0) <= len(even) / 20:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and odd.count(0) <= len(odd) / 20:
        return "utf-16-be"
    return None


def decode(blocks: Iterable[bytes], name: str, notes: Notes) -> Iterator[str]:
    """Decode in one pass. The first block with a byte beyond ASCII settles the encoding."""
    decoder, encoding, line = None, None, 1
    for index, block in enumerate(chain(blocks, [b""])):
        if index == 0:
            encoding, declared = wide_or_marked_encoding(block), _declared_encoding(block)
        if encoding is None and not block.isascii():
            encoding = (declared or "cp1252") if _is_windows_1252(block) else "utf-8"
            if encoding == "cp1252" and not declared:
                notes.add("files that are not UTF-8, read as Windows-1252", name)
        if encoding and decoder is None:
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            if encoding == "cp1252" and _has_utf8(block):
                _refuse_mixture(block)
            text = decoder.decode(block, not block) if decoder else block.decode("ascii")
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{name}, line {line}: byte 0x{error.object[error.start]:02x} does not fit the "
                f"rest of the file ({encoding}). The file mixes encodings, has another one, or is "
                "cut off. Save it as UTF-8."
            ) from None
        line += text.count("\n")
        if text:
            yield text


def _declared_encoding(start: bytes) -> str | None:
    match = XML_ENCODING.match(start)
    try:
        return codecs.lookup(match[1].decode()).name if match else None
    except LookupError:
        return None


def _is_windows_1252(block: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(block)
    except UnicodeDecodeError:
        return not _has_utf8(block)
    # A short file may end in a byte that would begin a UTF-8 sequence.
    return HIGH_BYTE.search(block[:-1]) is None and len(block) < 4096


def _has_utf8(block: bytes) -> bool:
    # Windows-1252 text forms a valid sequence by chance now and then, as in É”.
    return 20 * len(UTF8_SEQUENCE.findall(block)) > len(HIGH_BYTE.findall(block))


def _refuse_mixture(block: bytes) -> None:
    start, end = next(UTF8_SEQUENCE.finditer(block)).span()
    raise UnicodeDecodeError("cp1252", block, start, end, "UTF-8 in a Windows-1252 file")
