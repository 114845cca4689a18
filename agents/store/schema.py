"""Making the home folder and bringing its database up to date."""

import os
import pkgutil
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.db import connection, connections

from agents import __version__, config, migrations
from agents.errors import Refused
from agents.models import User
from agents.models.agents import OPERATOR
from agents.store import faults, files, postgres

_PATIENCE_S = 3600  # For another process's migration.


def prepare() -> None:
    try:
        config.home().mkdir(mode=0o700, parents=True, exist_ok=True)
        if connection.vendor == "sqlite" and not files.live().exists():
            files.live().touch(0o600)  # A home that was there before may be open to other users.
    except OSError as error:
        raise faults.explain(error) or faults.unwritable(error.strerror or "") from None
    # SQLite would open a read-only file without complaint, and fail only at the first write.
    if connection.vendor == "sqlite" and not os.access(files.live(), os.W_OK):
        raise faults.unwritable("its database is read-only")
    with _alone() if connection.vendor == "sqlite" else postgres.alone():
        applied = applied_migrations()
        if pending := pending_migrations(applied):
            if applied and connection.vendor == "sqlite":
                _back_up_before(pending[0])
            migrate()
        User.objects.get_or_create(name=OPERATOR)


def applied_migrations() -> set[str]:
    """Read by hand, because loading Django's migration machinery would slow every start."""
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return set()
        cursor.execute("SELECT name FROM django_migrations WHERE app = 'agents'")
        return {name for (name,) in cursor.fetchall()}


def pending_migrations(applied: set[str]) -> list[str]:
    known = {module.name for module in pkgutil.iter_modules(migrations.__path__)}
    if unknown := applied - known:
        raise Refused(
            f"This database was written by a newer Venue (it has {max(unknown)}, which {__version__} does not"
            " know), and was left untouched. Upgrade Venue to open it."
        )
    return sorted(known - applied)


def migrate() -> None:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connections["default"])
    executor.migrate(executor.loader.graph.leaf_nodes())


@contextmanager
def _alone() -> Iterator[None]:
    """An empty SQLite file makes a lock that works on every system and ends with its process."""
    with closing(sqlite3.connect(config.home() / "start.lock", timeout=_PATIENCE_S)) as lock:
        lock.execute("PRAGMA journal_mode=OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _back_up_before(migration: str) -> None:
    target = config.home() / "backups" / f"{time.strftime('%Y%m%d-%H%M%S')}-before-{migration}.sqlite3"
    target.parent.mkdir(exist_ok=True)
    with files.written_whole(target) as partial:
        files.snapshot(files.live(), partial)
    print(f"Upgrading the database. It was first copied to {target}", file=sys.stderr)
