"""Reading and writing whole rows. The ORM takes longer to compose a row than SQLite takes to store it."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Field, Model

from agents.models.fields import JsonText, Label


def insert(rows: Sequence[Model], or_skip: bool = False) -> None:
    """Rows of one table. Keys that the database chooses are not read back. `or_skip` those already there."""
    if rows:
        fields = [f for f in rows[0]._meta.concrete_fields if not (f.primary_key and rows[0].pk is None)]
        columns, values = ", ".join(map(_column, fields)), ", ".join(["%s"] * len(fields))
        _run(
            f"INSERT INTO {{}} ({columns}) VALUES ({values}){' ON CONFLICT DO NOTHING' * or_skip}",
            rows,
            fields,
        )


def update(rows: Sequence[Model], names: Sequence[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field.name in names]
        changes = ", ".join(f"{_column(field)} = %s" for field in fields)
        _run(f"UPDATE {{}} SET {changes} WHERE {_column(meta.pk)} = %s", rows, [*fields, meta.pk])


def lock(row: Model, *, may_delete: bool = False) -> bool:
    """Read a row afresh, and hold it until the transaction ends. False if it is gone."""
    meta = row._meta
    strength = "UPDATE" if may_delete else "NO KEY UPDATE"  # The weaker lets new rows refer to it meanwhile.
    locking = f" FOR {strength}" if connection.features.has_select_for_update else ""
    columns = ", ".join(map(_column, meta.concrete_fields))
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {columns} FROM {meta.db_table} WHERE {_column(meta.pk)} = %s{locking}", [row.pk]
        )
        values = cursor.fetchone()
    for field, value in zip(meta.concrete_fields, values or (), strict=bool(values)):
        setattr(row, field.attname, field.from_db_value(value) if isinstance(field, JsonText) else value)
    return values is not None


def _column(field: "Field[Any, Any]") -> str:
    return connection.ops.quote_name(str(field.column))


def _run(sql: str, rows: Sequence[Model], fields: Sequence["Field[Any, Any]"]) -> None:
    columns: list[Iterable[Any]] = []
    for field in fields:
        values = [row.__dict__[field.attname] for row in rows]
        columns.append(map(field.get_prep_value, values) if isinstance(field, JsonText | Label) else values)
    with connection.cursor() as cursor:
        cursor.executemany(sql.format(rows[0]._meta.db_table), list(zip(*columns, strict=True)))
