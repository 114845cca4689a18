"""Connections to PostgreSQL outside the pool, for what must last longer than a transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.db import ProgrammingError, connection

from agents.errors import Refused
from agents.store.faults import Unavailable

if TYPE_CHECKING:
    import psycopg

_START_LOCK = int.from_bytes(b"venue")


def connect() -> "psycopg.Connection":
    """It fails at once and with the cause, where the pool would wait and then report only a timeout."""
    import psycopg

    try:
        return psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        cause = str(error).splitlines()[0].removeprefix("connection failed: ")
        raise Unavailable(f"Cannot reach PostgreSQL: {cause}. Check VENUE_DATABASE_URL.") from None


def drop_dead_connections() -> None:
    """All at once, after a restart. Left to itself, the pool waits longer after each that it finds."""
    connection.pool.check()  # type: ignore[attr-defined]


@contextmanager
def alone() -> Iterator[None]:
    """While one process prepares the database, the others wait."""
    from django.db.migrations.exceptions import MigrationSchemaMissing

    with connect() as holder:
        if (encoding := holder.info.parameter_status("server_encoding")) != "UTF8":
            remedy = "Make one with: createdb --encoding UTF8 --template template0 NAME"
            raise Refused(f"The database's encoding is {encoding}, and Venue needs UTF8. {remedy}")
        holder.execute("SELECT pg_advisory_lock(%s)", [_START_LOCK])
        try:
            yield
        except (ProgrammingError, MigrationSchemaMissing) as error:
            remedy = "The user in VENUE_DATABASE_URL should own an empty database, or Venue's own."
            raise Refused(
                f"Cannot set up the database: {str(error.__context__ or error).splitlines()[0]}. {remedy}"
            ) from None
        finally:
            connection.close()
