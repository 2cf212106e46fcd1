"""Telling untouched suggestions from reviewed ones, in tools that do not record a review."""

import hashlib
import json
from typing import Any

from ..types import Record

SUGGESTION = "staykate_suggestion"


def is_suggestion(record: Record) -> bool:
    return record.extra.get("reviewed") is False


def marked_fields(record: Record) -> dict[str, Any]:
    """The user's fields, and for a suggestion the fingerprint of its spans."""
    if not is_suggestion(record):
        return record.extra
    return {**record.extra, SUGGESTION: _fingerprint(record)}


def settle_review(record: Record) -> Record:
    """Take a suggestion whose spans have changed as reviewed."""
    written = record.extra.pop(SUGGESTION, None)
    if written is not None and written != _fingerprint(record):
        mark_reviewed(record)
    return record


def mark_reviewed(record: Record) -> None:
    if is_suggestion(record):
        del record.extra["reviewed"]


def _fingerprint(record: Record) -> str:
    # White space is not counted, so that other line breaks do not pass for a review.
    def position(offset: int) -> int:
        return len("".join(record.text[:offset].split()))

    spans = {(position(span.start), position(span.end), span.label) for span in record.spans or ()}
    return "v1:" + hashlib.sha256(json.dumps(sorted(spans)).encode()).hexdigest()[:16]
