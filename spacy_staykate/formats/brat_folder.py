"""The files around brat documents: their names, brat's label list, and what brat cannot hold."""

import copy
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import SavedDataError
from ..types import Record
from .fields import Fields
from .jsonstream import json_values
from .notes import Notes
from .records import json_line, own_fields
from .review import marked_fields
from .source import Source, stem

FIELDS_FILE = "staykate-fields.jsonl"
VERSION = 1
UNSAFE = re.compile(r"[^A-Za-z0-9._-]|^\.|\.$")
# Windows keeps these names for devices, and a folder is read without its README.
RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d|readme|licen[sc]e)(\.|$)")

Stored = tuple[str | int | None, dict[str, Any]]


class FolderWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._names: set[str] = set()
        self._labels: set[str] = set()
        self._relation_labels: set[str] = set()

    def __enter__(self) -> "FolderWriter":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self._append("annotation.conf", self._configuration())

    def add(self, record: Record, annotations: str | None) -> None:
        name = self._new_name(record)
        # A text that begins with U+FEFF would lose it to the byte order mark.
        self._append(f"{name}.txt", "\ufeff" * record.text.startswith("\ufeff") + record.text)
        if annotations is not None:
            self._append(f"{name}.ann", annotations)
        self._labels.update(span.label for span in record.spans or ())
        self._relation_labels.update(relation.label for relation in record.relations)
        fields = marked_fields(record)
        if fields or record.id not in (name, None):
            entry = {"version": VERSION, "file": name, "id": record.id, "fields": fields}
            self._append(FIELDS_FILE, json_line(entry))

    def _new_name(self, record: Record) -> str:
        number = f"{len(self._names) + 1:06d}"
        name = number if record.id in (None, "") else UNSAFE.sub("_", str(record.id)[:100])
        name = f"_{name}" if RESERVED.match(name) else name
        while name.lower() in self._names:
            name = f"{name}-{number}"
        self._names.add(name.lower())
        return name

    def _configuration(self) -> str:
        lines = ["[entities]", *sorted(self._labels), "", "[relations]"]
        lines += [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in sorted(self._relation_labels)]
        lines += ["<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"]
        return "\n".join([*lines, "", "[events]", "", "[attributes]", ""])

    def _append(self, name: str, text: str) -> None:
        with (self._folder / name).open("ab") as file:
            file.write(text.encode(errors="replace"))


def stored_fields(document: Path) -> Stored | None:
    """The id and the fields that were written beside a document."""
    path = document.with_name(FIELDS_FILE)
    if not path.is_file():
        return None
    status = path.stat()
    entries = _entries(path, (status.st_ino, status.st_mtime_ns, status.st_size))
    return copy.deepcopy(entries.get(stem(document)))


@lru_cache(maxsize=1)
def _entries(path: Path, file_state: object) -> dict[str, Stored]:
    entries: dict[str, Stored] = {}
    with Source(path, Notes()) as source:
        for where, data in json_values(source):
            entry = Fields(data, where)
            if entry.integer("version") != VERSION:
                raise SavedDataError(f"{where}: written by a newer release. Upgrade to read it.")
            name, identifier = entry.string("file"), entry.identifier()
            fields = own_fields(Fields(entry.take("fields"), where))
            entries[name] = name if identifier is None else identifier, fields
    return entries
