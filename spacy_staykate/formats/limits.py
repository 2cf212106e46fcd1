"""Sizes far above real use. Past them a file is refused before it can fill the memory."""

from ..errors import InputError

# spaCy's own `max_length`: a longer document could be read but not annotated.
MAX_DOCUMENT_CHARS = 1_000_000
# Also bounds one JSON value. A Prodigy line, with its tokens, is twenty times its text.
MAX_LINE_CHARS = 50_000_000
MAX_NESTING = 100
MAX_DOCBIN_BYTES = 1_000_000_000


def check_document_length(length: int, where: str, fix: str = "Split it into parts.") -> None:
    if length > MAX_DOCUMENT_CHARS:
        raise InputError(
            f"{where}: the document is longer than the limit of "
            f"{MAX_DOCUMENT_CHARS:,} characters. {fix}"
        )
