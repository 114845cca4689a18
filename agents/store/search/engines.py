"""The index in each database's own terms. A row is a number and a text, and a needle is a substring."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import connection, transaction

from agents.store import bulk

Rows = Iterable[tuple[int, str]]

_RARE = 4000  # A short needle with fewer places than this is looked up. A commoner one is soon met.
_MERGED_PAGES = 256  # Of 4 KB, in one transaction.


class Sqlite:
    def add(self, rows: Rows) -> None:
        bulk.insert_values("search (rowid, text)", rows)

    def remove(self, rows: Rows) -> None:
        bulk.insert_values("search (search, rowid, text)", (("delete", *row) for row in rows))

    def clear(self) -> None:
        _run("INSERT INTO search (search) VALUES ('delete-all')")

    def purge(self, afresh: bool) -> bool:
        """FTS5 only marks a row as deleted: its trigrams go when every segment is merged into one.

        Returns whether more is left to merge. https://sqlite.org/fts5.html#the_merge_command
        """
        pages = -_MERGED_PAGES if afresh else _MERGED_PAGES
        with transaction.atomic():
            before = connection.connection.total_changes
            _run("INSERT INTO search (search, rank) VALUES ('merge', %s)", pages)
            # Each page that it writes is a change, so fewer changes than pages means that it ran out.
            return bool(connection.connection.total_changes - before >= _MERGED_PAGES)

    def candidates(
        self, needles: Sequence[str], tags: Sequence[str], first: int, end: int, limit: int
    ) -> list[int]:
        """The highest rows of a range that may hold the needles, the longest first, and the tags."""
        if 0 < len(needles[0]) < 3:
            starting = "SELECT doc FROM search_trigrams WHERE term >= %s AND term <= %s LIMIT %s"
            found = _run(starting, needles[0], needles[0] + "\U0010ffff" * 2, _RARE)
            if len(found) < _RARE:
                return sorted({row for row in found if first <= row < end}, reverse=True)[:limit]
        trigrams = dict.fromkeys(
            text[at : at + 3] for text in (*needles, *tags) for at in range(len(text) - 2)
        )
        match = " ".join('"' + trigram.replace('"', '""') + '"' for trigram in trigrams)
        query = "SELECT rowid FROM search WHERE search MATCH %s AND rowid >= %s AND rowid < %s"
        return _run(f"{query} ORDER BY rowid DESC LIMIT %s", match, first, end, limit)


class Postgres:
    def add(self, rows: Rows) -> None:
        rest = iter(rows)
        while batch := list(islice(rest, 1000)):
            numbers, texts = map(list, zip(*batch, strict=True))
            _run("INSERT INTO search SELECT * FROM unnest(%s::bigint[], %s::text[])", numbers, texts)

    def remove(self, rows: Rows) -> None:
        _run("DELETE FROM search WHERE rowid = ANY(%s::bigint[])", [row for row, _ in rows])

    def clear(self) -> None:
        _run("DELETE FROM search")

    def purge(self, afresh: bool) -> bool:
        return False  # Autovacuum does it, as for every other table.

    def candidates(
        self, needles: Sequence[str], tags: Sequence[str], first: int, end: int, limit: int
    ) -> list[int]:
        patterns = [f"%{connection.ops.prep_for_like_query(text)}%" for text in (*needles, *tags)]
        query = "SELECT rowid FROM search WHERE rowid >= %s AND rowid < %s" + " AND text LIKE %s" * len(
            patterns
        )
        return _run(f"{query} ORDER BY rowid DESC LIMIT %s", first, end, *patterns, limit)


def engine() -> Sqlite | Postgres:
    return Sqlite() if connection.vendor == "sqlite" else Postgres()


def _run(sql: str, *values: Any) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []
