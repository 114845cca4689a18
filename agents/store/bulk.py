"""Reading and writing whole rows. The ORM takes longer to compose a row than SQLite takes to store it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import BooleanField, Field, Model

from agents import jsontext
from agents.models.fields import JsonText, Label

M = TypeVar("M", bound=Model)

_VARIABLES = 8000  # In one statement. An SQLite new enough for the search index takes 32,766.


def select(model: type[M], where: str, *given: Any) -> list[M]:
    """`where` is SQL, with %s for each value."""
    names = tuple(field.attname for field in model._meta.concrete_fields)
    return [model.from_db("default", names, row) for row in values(model, names, where, *given)]


def values(model: type[Model], names: tuple[str, ...], where: str, *given: Any) -> list[tuple[Any, ...]]:
    query, readers = _reading(model, names)
    with connection.cursor() as cursor:
        cursor.execute(query + where, given)
        found: list[tuple[Any, ...]] = cursor.fetchall()
    if not (readers and found):
        return found
    columns: list[Sequence[Any]] = list(zip(*found, strict=True))
    for place, read in readers.items():
        columns[place] = [value if value is None else read(value) for value in columns[place]]
    return list(zip(*columns, strict=True))


def first(model: type[Model], name: str, where: str, *given: Any) -> Any:
    """One column of the first row, or None."""
    return next((value for (value,) in values(model, (name,), where, *given)), None)


def change(model: type[Model], changes: dict[str, Any], where: str, *given: Any) -> int:
    """How many rows there were to change."""
    fields = [field for field in model._meta.concrete_fields if field.name in changes]
    assert len(fields) == len(changes), changes.keys()
    settings = ", ".join(f"{_column(field)} = %s" for field in fields)
    prepared = [field.get_prep_value(changes[field.name]) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {model._meta.db_table} SET {settings} WHERE {where}", [*prepared, *given])
        return int(cursor.rowcount)


def add(row: M) -> M:
    """Insert one row, and read back the key that the database chose."""
    if connection.vendor != "sqlite":
        row.save(force_insert=True)
        return row
    insert([row])
    ((row.pk,),) = connection.connection.execute("SELECT last_insert_rowid()")
    row._state.adding, row._state.db = False, "default"
    return row


def insert(rows: Sequence[Model], or_skip: bool = False) -> None:
    """Rows of one table. Keys that the database chooses are not read back. `or_skip` those already there."""
    if rows:
        fields = [f for f in rows[0]._meta.concrete_fields if not (f.primary_key and rows[0].pk is None)]
        target = f"{rows[0]._meta.db_table} ({', '.join(map(_column, fields))})"
        insert_values(target, _prepared(rows, fields), " ON CONFLICT DO NOTHING" * or_skip)


def insert_values(target: str, rows: Iterable[Sequence[Any]], ending: str = "") -> None:
    """`target` is a table and its columns. Many rows go in one statement, because Python lets other threads
    run at each statement, and waiting for its turn again would keep the database locked."""
    width, rest = target.count(",") + 1, iter(rows)
    one = f"({', '.join(['%s'] * width)})"
    with connection.cursor() as cursor:
        while batch := list(islice(rest, _VARIABLES // width)):
            given = [value for row in batch for value in row]
            cursor.execute(f"INSERT INTO {target} VALUES {', '.join([one] * len(batch))}{ending}", given)


def update(rows: Sequence[Model], names: Sequence[str]) -> None:
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field.name in names]
        changes = ", ".join(f"{_column(field)} = %s" for field in fields)
        query = f"UPDATE {meta.db_table} SET {changes} WHERE {_column(meta.pk)} = %s"
        with connection.cursor() as cursor:
            cursor.executemany(query, _prepared(rows, [*fields, meta.pk]))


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


@cache
def _reading(model: type[Model], names: tuple[str, ...]) -> tuple[str, dict[int, Callable[[Any], Any]]]:
    readers: dict[type, Callable[[Any], Any]] = {JsonText: jsontext.loads, BooleanField: bool}
    kinds = [type(model._meta.get_field(name)) for name in names]
    columns = ", ".join(f'"{name}"' for name in names)
    query = f"SELECT {columns} FROM {model._meta.db_table} WHERE "
    return query, {place: readers[kind] for place, kind in enumerate(kinds) if kind in readers}


def _column(field: "Field[Any, Any]") -> str:
    return f'"{field.column}"'


def _prepared(rows: Sequence[Model], fields: Sequence["Field[Any, Any]"]) -> list[tuple[Any, ...]]:
    columns: list[Iterable[Any]] = []
    for field in fields:
        values = [row.__dict__[field.attname] for row in rows]
        columns.append(map(field.get_prep_value, values) if isinstance(field, JsonText | Label) else values)
    return list(zip(*columns, strict=True))
