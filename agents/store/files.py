"""SQLite databases as files: copying them, and working on one that is not the one in use."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connections
from django.db.utils import ConnectionHandler


def live() -> Path:
    """The file in use, when the database is SQLite."""
    return Path(connections["default"].settings_dict["NAME"])


def snapshot(source: Path, target: Path) -> None:
    """A consistent copy, while others go on writing."""
    with closing(sqlite3.connect(source, timeout=20)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def in_use(path: Path) -> bool:
    """In WAL mode, every open connection keeps others from locking the file for themselves."""
    with closing(sqlite3.connect(path, timeout=0)) as probe:
        try:
            probe.execute("PRAGMA locking_mode=EXCLUSIVE")
            probe.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A file that only this user can read. It goes at the end, with whatever SQLite put beside it."""
    with tempfile.TemporaryDirectory(prefix=".venue-", dir=folder) as private:
        path = Path(private) / "venue.sqlite3"
        path.touch(0o600)
        yield path


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """A failure halfway leaves nothing that could pass for the finished file."""
    with scratch(target.parent) as partial:
        yield partial
        with closing(sqlite3.connect(partial)) as finished:
            finished.execute("PRAGMA journal_mode=DELETE")  # In WAL mode, even a reader must write beside it.
        with partial.open("r+b") as file:
            os.fsync(file)
        partial.replace(target)


@contextmanager
def as_database(path: Path) -> Iterator[None]:
    """Point this thread's queries at that file."""
    usual = connections["default"]
    other = ConnectionHandler({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}})["default"]
    connections["default"] = other
    try:
        yield
    finally:
        other.close()
        connections["default"] = usual
