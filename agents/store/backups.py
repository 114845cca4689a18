"""Backing a Venue up, and restoring it. A backup is a SQLite file, whichever database it came from."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection, connections, transaction

from agents import config
from agents.errors import Refused
from agents.models import Agent, User, WorkspaceItem
from agents.store import files, schema, search, tables


def back_up(target: Path) -> None:
    with files.written_whole(target) as partial:
        if connection.vendor == "sqlite":
            files.snapshot(files.live(), partial)
            return
        source = connections["default"]
        with transaction.atomic(), source.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            with files.as_database(partial):
                schema.migrate()
                with transaction.atomic():
                    tables.copy(source, connections["default"])
                    search.rebuild()


def restore(backup: Path) -> None:
    """All of it or none, and only into a Venue that holds nothing, so that nothing is ever overwritten."""
    if Agent.objects.exists() or WorkspaceItem.objects.exists() or User.objects.count() > 1:
        where = (
            "VENUE_HOME to a new folder"
            if connection.vendor == "sqlite"
            else "VENUE_DATABASE_URL to a new one"
        )
        raise Refused(f"This Venue's database is not empty, and was left as it is. Set {where}.")
    with _brought_up_to_date(backup) as copy:
        if connection.vendor == "sqlite":
            connection.close()
            files.snapshot(copy, files.live())
            return
        target = connections["default"]
        with transaction.atomic():
            with files.as_database(copy):
                tables.copy(connections["default"], target)
            search.rebuild()


@contextmanager
def _brought_up_to_date(backup: Path) -> Iterator[Path]:
    """A checked and migrated copy. The backup itself is only read."""
    if not backup.is_file():
        raise Refused(f"{backup} is not a file")
    unusable = Refused(f"{backup} is not a Venue backup, or is damaged")
    with files.scratch(config.home()) as copy:
        try:
            files.snapshot(backup, copy)
            with closing(sqlite3.connect(copy)) as checked:
                sound = checked.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise unusable from None
            raise
        with files.as_database(copy):
            if not (sound and (applied := schema.applied_migrations())):
                raise unusable
            if schema.pending_migrations(applied):
                schema.migrate()
        yield copy
