"""Failures of the database or the disk beneath it, in words that say what to do."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection

from agents import config
from agents.errors import Refused


class Unavailable(Refused, OperationalError):
    """Nothing is wrong with the request. The write that met this was rolled back."""

    status = 503


class DiskFull(Unavailable):
    status = 507


_FULL = (
    "The disk is full, so this could not be saved. Nothing stored is damaged. Free some space and try again."
)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if refusal := explain(error):
            raise refusal from error
        raise


def explain(error: BaseException | None) -> Unavailable | None:
    if isinstance(error, OSError):
        return DiskFull(_FULL) if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else None
    if error is None or isinstance(error, Refused):
        return None
    if isinstance(error, sqlite3.Error):
        return _of_sqlite(getattr(error, "sqlite_errorcode", 0) & 0xFF) or explain(error.__context__)
    if isinstance(error, OperationalError) and connection.vendor == "postgresql":
        return _of_postgres(getattr(error.__cause__, "sqlstate", None) or "08")
    # Django wraps the driver's error, and cleaning up after it may fail in turn.
    return explain(error.__cause__ or error.__context__)


def unwritable(reason: str) -> Unavailable:
    return Unavailable(
        f"Cannot use {config.home()}: {reason}. Set VENUE_HOME to a folder that you can write to."
    )


def _of_sqlite(code: int) -> Unavailable | None:
    match code:
        case sqlite3.SQLITE_FULL:
            return DiskFull(_FULL)
        case sqlite3.SQLITE_IOERR:  # A quota gives this, as does a full disk under the shared-memory file.
            return DiskFull(_FULL.replace("is full", "is full or failing"))
        case sqlite3.SQLITE_BUSY:
            return Unavailable("Another program has held the database for too long. Try again.")
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            return unwritable("its database cannot be written")
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            remedy = "Restore a backup into a new VENUE_HOME with venue restore."
            return Unavailable(f"The database in {config.home()} is damaged. {remedy}")
    return None


def _of_postgres(state: str) -> Unavailable | None:
    """https://www.postgresql.org/docs/current/errcodes-appendix.html"""
    if state == "53100":
        return DiskFull(_FULL.replace("The disk", "PostgreSQL's disk"))
    if state[:2] in ("08", "53", "57"):
        return Unavailable("PostgreSQL cannot be reached or is overloaded. Try again.")
    if state[:2] == "40":
        return Unavailable("This collided with another write, and was undone. Try again.")
    return None
