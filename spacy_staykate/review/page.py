"""Putting the page together as one file."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from ..errors import InputError
from ..formats.atomic import atomic_path
from ..types import Record
from .data import page_data

SCRIPTS = ("edits.js", "saving.js", "progress.js", "selection.js", "view.js", "controls.js")
SIGNATURE = b'<meta name="generator" content="staykate label">'


def write_page(
    records: Sequence[Record], definitions: Mapping[str, str], path: Path, name: str
) -> None:
    """Write the page to `path`. `name` is its title and the stem of the file that it saves."""
    if path.is_file() and not _may_replace(path):
        raise InputError(
            f"{path} exists and is not a labelling page. Give another name with --output."
        )
    page = _render(records, definitions, name)
    with atomic_path(path) as temporary:
        temporary.write_bytes(page.encode("utf-8", "replace"))


def _may_replace(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(200)
    return not head or (head.startswith(b"<!doctype html>") and SIGNATURE in head)


def _render(records: Sequence[Record], definitions: Mapping[str, str], name: str) -> str:
    script = "\n".join(_static(file) for file in SCRIPTS)
    style = _static("page.css")
    return jinja2.Template(_static("page.html"), autoescape=True).render(
        name=name,
        data={**page_data(records, definitions), "savedName": f"{name}.reviewed.jsonl"},
        script=script,
        style=style,
        script_hash=_policy_hash(script),
        style_hash=_policy_hash(style),
    )


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    """How a content security policy names the one inline script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
