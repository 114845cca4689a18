"""Copying every model's table between SQLite and PostgreSQL, row for row."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper as Database

from agents.errors import Refused

_BATCH = 100  # Small, since one row may hold megabytes.


def copy(source: Database, target: Database) -> None:
    """Call it in a transaction on `target`. Foreign keys are checked at its end, so order does not matter."""
    for model in apps.get_app_config("agents").get_models(include_auto_created=True):
        table = model._meta.db_table
        columns = [f'"{field.column}"' for field in model._meta.concrete_fields]
        # Qualified, because SQLite reads a bare quoted name that matches no column as a piece of text.
        selected = ", ".join(f'"{table}".{column}' for column in columns)
        with target.cursor() as cursor:
            cursor.execute(f'DELETE FROM "{table}"')
        _write(target, table, ", ".join(columns), _read(source, f'SELECT {selected} FROM "{table}"'))
        if isinstance(key := model._meta.pk, models.AutoField):
            # The highest id ever given, not the highest left: forks still use a deleted session's log.
            _set_last_id(target, table, str(key.column), _last_id(source, table, str(key.column)))


def _read(database: Database, query: str) -> Iterator[list[Any]]:
    with database.chunked_cursor() as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(_BATCH):
            yield rows


def _write(database: Database, table: str, columns: str, batches: Iterator[list[Any]]) -> None:
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            for rows in batches:
                places = ", ".join(["%s"] * len(rows[0]))
                cursor.executemany(f'INSERT INTO "{table}" ({columns}) VALUES ({places})', rows)
            return
        import psycopg

        try:
            with cursor.copy(f'COPY "{table}" ({columns}) FROM STDIN') as stream:
                for rows in batches:
                    for row in rows:
                        stream.write_row(row)
        except psycopg.Error as error:
            cause = str(error).splitlines()[0]
            raise Refused(f"PostgreSQL refused the table {table}, so nothing was copied: {cause}") from None


def _last_id(database: Database, table: str, key: str) -> int:
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, key])
        return int(cursor.fetchone()[0] or 0)


def _set_last_id(database: Database, table: str, key: str, last: int) -> None:
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        elif last:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, key, last])
