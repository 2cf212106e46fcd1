"""The options that every command with an input file shares."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..errors import ConfigError
from ..formats import READ_FORMATS, LabelMap, read_records
from ..types import Record

logger = logging.getLogger(__name__)


def add_format_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--from",
        dest="input_format",
        choices=READ_FORMATS,
        metavar="FORMAT",
        help=f"instead of recognising it from the content: {', '.join(READ_FORMATS)}",
    )


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the input")
    add_format_option(group)
    for flag, metavar, summary in (
        ("--map", "OLD=NEW", "rename a label, or merge it into another"),
        ("--keep", "LABELS", "keep only these labels"),
        ("--drop", "LABELS", "leave out these labels"),
    ):
        summary += "; repeat it, or separate with commas"
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=summary)


def label_map(args: argparse.Namespace) -> LabelMap:
    rename: dict[str, str] = {}
    for pair in _items(args.map):
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new:
            raise ConfigError(f"--map takes OLD=NEW, as in --map Drug=Chemical, not {pair!r}.")
        if rename.setdefault(old, new) != new:
            raise ConfigError(f"--map gives {old} two new names, {rename[old]} and {new}.")
    keep, drop = _items(args.keep), _items(args.drop)
    if both := sorted(set(keep) & set(drop)):
        raise ConfigError(f"{', '.join(both)}: a label cannot be in both --keep and --drop.")
    return LabelMap(keep, drop, rename)


def read_input(args: argparse.Namespace, path: str | Path) -> Iterator[Record]:
    """Stream the records of `path` with the label options applied."""
    return _mapped(read_records(path, format=args.input_format), label_map(args), path)


def _mapped(records: Iterator[Record], labels: LabelMap, path: str | Path) -> Iterator[Record]:
    seen: Counter[str] = Counter()
    lost_relations = 0
    for record in records:
        seen.update(span.label for span in record.spans or ())
        mapped = labels.apply(record)
        lost_relations += len(record.relations) - len(mapped.relations)
        yield mapped
    _report(labels, seen, path)
    if lost_relations:
        logger.warning("%s: relations of dropped spans left out: %d", path, lost_relations)


def _report(labels: LabelMap, seen: Counter[str], path: str | Path) -> None:
    changes = [
        f"{count} {label} {f'renamed to {name}' if name else 'left out'}"
        for label, count in sorted(seen.items())
        if (name := labels.new_name(label)) != label
    ]
    if changes:
        logger.warning("%s: spans: %s", path, ", ".join(changes))
    known = {*seen, *(labels.rename.get(label, label) for label in seen)}
    if seen and (unknown := sorted({*labels.keep, *labels.drop, *labels.rename} - known)):
        logger.warning(
            "%s has no label %s. Its labels are: %s",
            path,
            ", ".join(unknown),
            ", ".join(sorted(seen)),
        )


def _items(values: list[str]) -> tuple[str, ...]:
    return tuple(item.strip() for value in values for item in value.split(",") if item.strip())
