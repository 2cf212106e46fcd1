"""Saving a pipeline without losing what was in its place."""

import json
from pathlib import Path

from spacy.language import Language

from ..errors import InputError
from ..formats.atomic import atomic_path

_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}


def check_replaceable(folder: Path) -> None:
    """A new pipeline may take the place of an earlier one, and of nothing else."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the pipeline.")
    if folder.samefile("."):
        raise InputError("The pipeline cannot replace the current folder. Name a new one.")
    if others := sorted({entry.name for entry in folder.iterdir()} - _own_files(folder)):
        raise InputError(
            f"{folder} holds {others[0]}, which is no part of a pipeline and would be lost. "
            "Name a new folder."
        )


def _own_files(folder: Path) -> set[str]:
    try:
        return _PIPELINE_FILES | set(json.loads((folder / "meta.json").read_bytes())["components"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def save_pipeline(nlp: Language, folder: Path) -> None:
    check_replaceable(folder)
    # A saved pipeline needs none of its source files, and should not tell where they were.
    nlp.config["paths"] = dict.fromkeys(nlp.config["paths"])
    nlp.config["initialize"]["components"] = {}
    for corpus in nlp.config["corpora"].values():
        if "path" in corpus:
            corpus["path"] = None
    with atomic_path(folder) as temporary:
        nlp.to_disk(temporary)
