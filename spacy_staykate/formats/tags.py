"""From a tag for each token to spans. One rule reads IO, IOB1, IOB2, IOBES and BILOU alike."""

import re

from ..errors import InputError
from ..types import Mention, Record
from .limits import check_document_length

TAG = re.compile(r"[Oo]|([BIESLU])|([BIESLUbieslu])[-_](\S.*)")
UNNAMED_LABEL = "Entity"


def is_tag(value: str) -> bool:
    return TAG.fullmatch(value) is not None


class TaggedSentence:
    """Collects tokens, and joins them with one space."""

    def __init__(self, where: str) -> None:
        self.where = where
        self._tokens: list[str] = []
        self._spans: list[Mention] = []
        self._length = 0
        self._open_label: str | None = None

    def add(self, token: str, tag: str, where: str, bare_labels: bool = False) -> None:
        """With `bare_labels`, a tag such as PERSON stands for I-PERSON."""
        start, end = self._length, self._length + len(token)
        check_document_length(end, self.where, "Put a blank line after each sentence.")
        self._tokens.append(token)
        self._length = end + 1
        if tag in ("O", "o"):
            self._open_label = None
            return
        prefix, label = _parts(tag, where, bare_labels)
        if prefix in "IEL" and label == self._open_label:
            start = self._spans.pop().start
        self._spans.append(Mention(start, end, label))
        self._open_label = label if prefix in "BI" else None

    def record(self) -> Record:
        return Record(" ".join(self._tokens), spans=self._spans)


def _parts(tag: str, where: str, bare_labels: bool) -> tuple[str, str]:
    if bare_labels and tag:
        return "I", tag
    match = TAG.fullmatch(tag)
    if match is None:
        raise InputError(
            f"{where}: {tag[:40]!r} is not a tag. Each token needs O, or B-, I-, E-, S-, L- or U- "
            "and a label."
        )
    return (match[1] or match[2]).upper(), match[3] or UNNAMED_LABEL
