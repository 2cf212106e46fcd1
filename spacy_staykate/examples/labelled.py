"""From a user's labelled file or records to checked sentences."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..sentences import split_records
from ..types import Record

logger = logging.getLogger(__name__)

Source = str | PathLike[str] | Iterable[Record | Mapping[str, Any]]


def labelled_sentences(source: Source, role: str) -> list[Record]:
    """The labelled sentences of a file, a folder or records. `role` names them in messages."""
    records = _records(source, role)
    where = f"{role} ({source})" if isinstance(source, str | PathLike) else role
    labelled = [record for record in records if record.spans is not None]
    if records and not labelled:
        raise InputError(
            f'The {where} has text but no labels. Give each record its "spans"; '
            '"spans": [] marks a sentence with no entity.'
        )
    if left_out := len(records) - len(labelled):
        logger.warning('Left out %d records of the %s that have no "spans".', left_out, where)
    if unreviewed := sum(record.extra.get("reviewed") is False for record in labelled):
        logger.warning(
            "%d records of the %s hold a model's guesses that nobody has reviewed, and are taken "
            "as correct. Review them with `staykate label`.",
            unreviewed,
            where,
        )
    return list(split_records(labelled))


def pool_sentences(source: Source) -> list[Record]:
    """Like `labelled_sentences`, but there must be some."""
    sentences = labelled_sentences(source, "pool")
    if not sentences:
        raise InputError(
            "The pool is empty. Give labelled sentences, or set `labels` and leave the pool out "
            "to run without examples."
        )
    return sentences


def _records(source: Source, role: str) -> list[Record]:
    from ..formats import read_records, record_from_json, record_to_json

    if isinstance(source, str | PathLike):
        records = list(read_records(Path(source)))
    else:
        records = [
            record_from_json(
                record_to_json(item) if isinstance(item, Record) else item,
                f"{role}, record {number}",
            )
            for number, item in enumerate(source, 1)
        ]
    for number, record in enumerate(records, 1):
        if record.id is None:
            record.id = f"{role.split()[0]}-{number}"
    return records
