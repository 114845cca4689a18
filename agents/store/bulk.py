"""Writing many rows with one statement. The ORM spends longer composing each row than SQLite takes to store it."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Field, Model

from agents import jsontext
from agents.models.fields import JsonText


def insert(rows: Sequence[Model]) -> None:
    """Rows of one table. Keys that the database chooses are not read back."""
    if rows:
        fields = [f for f in rows[0]._meta.concrete_fields if not (f.primary_key and rows[0].pk is None)]
        columns = ", ".join(map(_column, fields))
        _run(f"INSERT INTO {{}} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})", rows, fields)


def update(rows: Sequence[Model], names: Sequence[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field.name in names]
        changes = ", ".join(f"{_column(field)} = %s" for field in fields)
        _run(f"UPDATE {{}} SET {changes} WHERE {_column(meta.pk)} = %s", rows, [*fields, meta.pk])


def _column(field: "Field[Any, Any]") -> str:
    return connection.ops.quote_name(str(field.column))


def _run(sql: str, rows: Sequence[Model], fields: Sequence["Field[Any, Any]"]) -> None:
    columns = []
    for field in fields:
        values = [row.__dict__[field.attname] for row in rows]
        is_json = isinstance(field, JsonText)
        columns.append([None if v is None else jsontext.dumps(v) for v in values] if is_json else values)
    with connection.cursor() as cursor:
        cursor.executemany(sql.format(rows[0]._meta.db_table), list(zip(*columns, strict=True)))
