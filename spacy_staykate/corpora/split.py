"""Seeded draws of a pool, unlabelled text and test sentences."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from random import Random

from ..errors import ConfigError, InputError
from ..formats import read_label_definitions, read_records
from ..formats.review import is_gold
from ..sentences import sentence_key, split_record
from ..types import Record
from .output import LABELS_FILE, write_parts

logger = logging.getLogger(__name__)

EVALUATION_SEED = 0
HELD_OUT_SHARE = 0.2
WRITTEN = ("pool.jsonl", "unlabelled.jsonl", "hidden.jsonl", "test.jsonl", "dev.jsonl", LABELS_FILE)

Reader = Callable[[Path], Iterable[Record]]


def split_corpus(
    source: str | Path,
    out: str | Path,
    pool: int = 180,
    test: int = 200,
    dev: int = 200,
    seed: int = 0,
    *,
    read: Reader = read_records,
    rename: Mapping[str, str] | None = None,
) -> dict[str, int]:
    """Write the files in `WRITTEN` to `out` and return the sentence counts.

    `source` is a folder with train.jsonl and test.jsonl, or labelled text in any format. A size
    of 0 means all. `seed` decides the pool alone. Where `read` renames labels, `rename` says
    how, so that their definitions follow.
    """
    source, out = Path(source), Path(out)
    _check_arguments(source, out, {"pool": pool, "test": test, "dev": dev})
    if (source / "train.jsonl").is_file():
        train, all_dev, all_test = _given_parts(source, read)
    else:
        train, all_test = _hold_out(_documents(read(source)), pool, test, source)
        all_dev = []
    _name_uniquely([*train, *all_dev, *all_test])
    train = _without_copies(train, [*all_dev, *all_test])
    drawn = _draw_pool(train, pool, seed, source)
    in_pool = {record.id for record in drawn}
    hidden = [record for record in train if record.id not in in_pool]
    parts = {
        "pool": drawn,
        "unlabelled": [replace(record, spans=None, relations=[]) for record in hidden],
        "hidden": hidden,
        "test": _sample(all_test, test, EVALUATION_SEED),
        "dev": _sample(all_dev, dev, EVALUATION_SEED),
    }
    return write_parts(out, parts, _labels(source, [*train, *all_dev, *all_test], rename or {}))


def _check_arguments(source: Path, out: Path, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        if size < 0:
            raise ConfigError(f"{name} is {size}. Give a number of sentences, or 0 for all.")
    if source.resolve() in (out.resolve(), *((out / name).resolve() for name in WRITTEN)):
        raise ConfigError(f"Writing to {out} would overwrite {source}. Name another folder.")


def _given_parts(folder: Path, read: Reader) -> tuple[list[Record], list[Record], list[Record]]:
    dev_file, test_file = folder / "dev.jsonl", folder / "test.jsonl"
    if not test_file.is_file():
        raise InputError(
            f"{folder} has train.jsonl but no test.jsonl. Add one, or give "
            f"{folder / 'train.jsonl'} as the source to hold test sentences out of it."
        )
    test = _gold_only(test_file, read)
    if not test:
        raise InputError(f"{test_file} has no labelled sentence. Label some to test on.")
    dev = _gold_only(dev_file, read) if dev_file.is_file() and dev_file.stat().st_size else []
    return list(read(folder / "train.jsonl")), dev, test


def _gold_only(path: Path, read: Reader) -> list[Record]:
    records = list(read(path))
    gold = list(filter(is_gold, records))
    if left_out := len(records) - len(gold):
        logger.warning("%s: left out %d unlabelled or unreviewed record(s).", path, left_out)
    return gold


def _documents(records: Iterable[Record]) -> list[list[Record]]:
    """Sentences, grouped by the record they were cut from or by their `doc` field."""
    documents: dict[int | str, list[Record]] = defaultdict(list)
    lost = 0
    for number, record in enumerate(records):
        sentences, name = split_record(record), record.extra.get("doc")
        documents[number if name is None else str(name)].extend(sentences)
        lost += len(record.relations) - sum(len(sentence.relations) for sentence in sentences)
    if lost:
        logger.warning("Dropped %d relation(s) between different sentences.", lost)
    return list(documents.values())


def _hold_out(
    documents: list[list[Record]], pool: int, test: int, source: Path
) -> tuple[list[Record], list[Record]]:
    """Train and test sentences. The pool comes first, but testing may always take its share."""
    sentences = [sentence for document in documents for sentence in document]
    gold = list(filter(is_gold, sentences))
    if len(gold) < 2:
        raise InputError(
            f"{source} has {len(gold)} labelled and reviewed sentence(s), too few for a pool and "
            "a test set. Label more."
        )
    share = max(1, int(HELD_OUT_SHARE * len(gold)))
    spare = max(share, len(gold) - pool) if pool else share
    wanted = min(test or share, spare)
    if wanted < test:
        logger.warning("Holding out %d test sentence(s), not %d, to leave a pool.", wanted, test)
    held = _whole_documents(documents, wanted, limit=min(spare + share, len(gold) - 1))
    if len(held) < wanted:
        logger.warning("Too few documents to hold some out: pool and test share documents.")
        held = _sample(gold, wanted, EVALUATION_SEED)
    if test and len(held) > test:
        logger.warning("%d further sentence(s) of the test documents are unused.", len(held) - test)
    taken = set(map(id, held))
    return [sentence for sentence in sentences if id(sentence) not in taken], held


def _whole_documents(documents: list[list[Record]], wanted: int, limit: int) -> list[Record]:
    held: list[Record] = []
    for document in Random(EVALUATION_SEED).sample(documents, len(documents)):
        gold = list(filter(is_gold, document))
        if len(held) < wanted and len(held) + len(gold) <= limit:
            held.extend(gold)
    return held


def _name_uniquely(records: list[Record]) -> None:
    """Give a new id to each record that has none, or has that of an earlier record."""
    given = {str(record.id) for record in records}
    seen, renamed = set(), 0
    for number, record in enumerate(records, 1):
        if record.id is None or str(record.id) in seen:
            renamed += record.id is not None
            record.id = f"s{number}" if record.id is None else f"{record.id}~{number}"
            while record.id in given:
                record.id = f"{record.id}~"
            given.add(str(record.id))
        seen.add(str(record.id))
    if renamed:
        logger.warning("Renamed %d sentence(s) whose id was already taken.", renamed)


def _without_copies(train: list[Record], held_out: list[Record]) -> list[Record]:
    # Against all held-out sentences, so that the pool does not depend on how many are sampled.
    keys = {sentence_key(record.text) for record in held_out}
    kept = [record for record in train if sentence_key(record.text) not in keys]
    if copies := len(train) - len(kept):
        logger.warning("Left out %d training sentence(s) that are also in test or dev.", copies)
    return kept


def _draw_pool(train: list[Record], size: int, seed: int, source: Path) -> list[Record]:
    gold = list(filter(is_gold, train))
    if not gold:
        raise InputError(
            f"{source} has no labelled training sentence that differs from the test and dev "
            "sentences, so the pool would be empty. Label more."
        )
    if others := len(train) - len(gold):
        logger.warning("%d unlabelled or unreviewed sentence(s) stay out of the pool.", others)
    if len(gold) < size:
        logger.warning("The pool has %d sentence(s), not %d: there are no more.", len(gold), size)
    return _sample(gold, size, seed)


def _sample(records: list[Record], size: int, seed: int) -> list[Record]:
    """In their first order. With one seed, a smaller sample lies within a larger one."""
    order = list(range(len(records)))
    Random(seed).shuffle(order)
    return [records[index] for index in sorted(order[: size or None])]


def _labels(source: Path, records: list[Record], rename: Mapping[str, str]) -> dict[str, str]:
    """The labels in use, with the source's definitions and in their order."""
    used = {span.label for record in records for span in record.spans or ()}
    path = source / LABELS_FILE
    defined = read_label_definitions(path) if path.is_file() else {}
    for old, new in rename.items():
        defined.setdefault(new, defined.get(old, ""))
    return {label: defined.get(label, "") for label in [*defined, *sorted(used)] if label in used}
