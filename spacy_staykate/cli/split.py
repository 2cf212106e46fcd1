"""`staykate split`: draw a seeded pool, unlabelled text and test sentences."""

import argparse
from functools import partial
from pathlib import Path

from .inputs import add_input_options, label_map, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        type=Path,
        help="a folder with train.jsonl and test.jsonl, or labelled text in any format",
    )
    parser.add_argument("out", metavar="OUT", type=Path, help="the folder to write to")
    for name, default in (("pool", 180), ("test", 200), ("dev", 200)):
        parser.add_argument(
            f"--{name}",
            type=int,
            default=default,
            metavar="N",
            help=f"{name} sentences; 0 for all (default: {default})",
        )
    parser.add_argument("--seed", type=int, default=0, help="decides the pool alone (default: 0)")
    add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    from ..corpora import split_corpus

    read = partial(read_input, args)
    counts = split_corpus(
        args.source,
        args.out,
        args.pool,
        args.test,
        args.dev,
        args.seed,
        read=read,
        rename=label_map(args).rename,
    )
    for part, count in counts.items():
        print(f"{count:>7,} sentences in {args.out / part}.jsonl")
