"""`staykate step`: one step of project.yml. An empty value means that a setting is not given."""

import argparse
from pathlib import Path

from . import options

STEPS = {
    "data": "get_data",
    "split": "split",
    "train": "train",
    "select": "select",
    "static": "label_static",
    "assemble": "assemble",
    "evaluate": "evaluate",
}
FILES = ("labelled", "unlabelled", "test", "static", "labels")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "project.yml describes the options."
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("work", type=Path, help="the folder that the steps share")
    parser.add_argument("--corpus", default="sample")
    parser.add_argument("--source")
    for name in FILES:
        parser.add_argument(f"--{name}", type=lambda text: Path(text) if text else None)
    parser.add_argument("--pool-size", type=lambda text: options.count(text) if text else None)
    parser.add_argument("--test-size", type=options.count, default=200)
    parser.add_argument("--evaluate-on", choices=("test", "dev"), default="test")
    options.add_llm_options(parser)
    options.add_tagger_options(parser)
    options.add_selection_options(parser)


def run(args: argparse.Namespace) -> None:
    from ..build.project import Project

    vars(args).update({name: None for name, value in vars(args).items() if value == ""})
    settings = ("work", "corpus", "source", *FILES, "pool_size", "test_size", "evaluate_on")
    project = Project(
        **{name: getattr(args, name) for name in settings},
        llm=options.llm_settings(args),
        tagger=options.tagger_settings(args),
        selection=options.selection(args, args.k_static or 0),
    )
    getattr(project, STEPS[args.step])()
