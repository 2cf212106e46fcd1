"""The reply cache: one SQLite file, shared safely by threads and processes."""

import hashlib
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from ..errors import SavedDataError
from ..types import Prompt, Reply

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"SKrc", "big")
BUSY_SECONDS = 60
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class ReplyStore(Protocol):
    """What the runner needs of a cache."""

    def get(self, keys: Sequence[str]) -> list[Reply | None]: ...

    def put(self, key: str, reply: Reply) -> None: ...


def digest(data: Any) -> str:
    """A hash of JSON data that ignores the order of keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()


def reply_key(model_digest: str, prompt: Prompt) -> str:
    """The key covers the model, its settings and every part of the prompt."""
    constraint = vars(prompt.constraint) if prompt.constraint else None
    # The embedded model treats static and retrieved examples differently, hence their split.
    parts = [prompt.messages(), len(prompt.static), constraint, prompt.max_tokens]
    return digest([model_digest, *parts])


class ReplyCache:
    """Good replies by key. It opens on first use, and commits each reply at once."""

    def __init__(self, path: str | Path) -> None:
        path = Path(path).expanduser().absolute()
        self.path = path / "replies.sqlite" if path.is_dir() else path
        self._lock = threading.Lock()
        self._connections: dict[int, sqlite3.Connection] = {}

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return type(self), (self.path,)

    def get(self, keys: Sequence[str]) -> list[Reply | None]:
        """The stored reply for each key, or None."""
        query = "SELECT reply FROM replies WHERE key = ?"
        with self._database() as database:
            rows = [database.execute(query, (key,)).fetchone() for key in keys]
        return [self._decode(row[0]) if row else None for row in rows]

    def put(self, key: str, reply: Reply) -> None:
        """Store a reply, unless it is a failure."""
        if reply.error is None:
            stored = json.dumps({k: v for k, v in vars(reply).items() if k != "error"})
            with self._database() as database:
                database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", (key, stored))

    def close(self) -> None:
        """Close the file. The next use opens it again."""
        with self._lock:
            if connection := self._connections.pop(os.getpid(), None):
                connection.close()

    def _decode(self, stored: str) -> Reply:
        try:
            fields = json.loads(stored)
            if fields["logprobs"] is not None:
                fields["logprobs"] = tuple(map(tuple, fields["logprobs"]))
            return Reply(**fields)
        except (ValueError, TypeError, KeyError) as error:
            raise self._damaged(error) from error

    def _damaged(self, cause: object) -> SavedDataError:
        return SavedDataError(
            f"{self.path} is damaged or is not a reply cache ({cause}). "
            "Move it away, or set `cache` to another path."
        )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                # A connection must not be used, or even closed, on the other side of a fork.
                if os.getpid() not in self._connections:
                    self._connections[os.getpid()] = self._connect()
                yield self._connections[os.getpid()]
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF in DAMAGE_CODES:
                    raise self._damaged(error) from error
                raise OSError(
                    f"The reply cache {self.path} cannot be used: {error}. Check that its disk "
                    "has space and can be written. The replies in it are kept."
                ) from error

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._check_or_create(database)
            _use_write_ahead_log(database)
        except BaseException:
            database.close()
            raise
        return database

    def _check_or_create(self, database: sqlite3.Connection) -> None:
        database.execute("BEGIN IMMEDIATE")
        (application,) = database.execute("PRAGMA application_id").fetchone()
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if not application and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute("CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        elif application != APPLICATION_ID:
            raise self._damaged("another program's database")
        elif version != FORMAT_VERSION:
            raise SavedDataError(
                f"The reply cache {self.path} has format {version}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade spacy-staykate, or set `cache` to another path."
            )
        database.execute("COMMIT")


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    """Commits then survive a killed process without waiting for the disk."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # SQLite's own waiting does not cover this statement.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    database.execute("PRAGMA synchronous = NORMAL")
