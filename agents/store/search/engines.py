"""The index in each database's own terms. A row is a number and a text, and a needle is a substring."""

import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.db import connection, transaction

from agents.store import bulk

Rows = Iterable[tuple[int, str]]

_RARE = 1000  # A short needle with fewer places than this is looked up. A commoner one is soon met.
_PART = 16 * 2**20  # Characters, after which later rows go to a new part.

_CREATE = (
    # No copy of the text and no positions: a quarter of the size, and hits are checked anyway.
    "CREATE VIRTUAL TABLE {0} USING fts5("
    "text, content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1')",
    # Merging more segments at once rewrites each less often. The hash has room for a batch of an import.
    "INSERT INTO {0} ({0}, rank) VALUES ('automerge', 16), ('crisismerge', 32), ('hashsize', 8388608)",
    "CREATE VIRTUAL TABLE {0}_trigrams USING fts5vocab({0}, instance)",
)


class Sqlite:
    """FTS5 only marks a row as deleted, and its trigrams stay until the whole table is rewritten. So the
    index is in parts, each a table for a range of rows, and a deletion rewrites only those it touched.

    FTS5's secure-delete needs SQLite 3.42, and leaves a file that older ones cannot read.
    """

    def add(self, rows: Rows) -> None:
        rest = iter(rows)
        while batch := list(islice(rest, 2000)):
            newest = _run("SELECT first, last, size FROM search_parts ORDER BY first DESC LIMIT 1")
            if not newest:
                _open(0)
            elif newest[0][2] >= _PART and (later := [row for row, _ in batch if row > newest[0][1]]):
                _rewrite(newest[0][0])  # As one segment it is several times faster to search.
                _open(min(later))
            for part, own in _by_part(batch):
                bulk.insert_values(f"search_{part} (rowid, text)", own)
                grown = "UPDATE search_parts SET last = max(last, %s), size = size + %s WHERE first = %s"
                _run(grown, own[-1][0], sum(len(text) for _, text in own), part)

    def remove(self, rows: Rows) -> None:
        rest = iter(rows)
        while batch := list(islice(rest, 2000)):
            for part, own in _by_part(batch):
                bulk.insert_values(
                    f"search_{part} (search_{part}, rowid, text)", (("delete", *r) for r in own)
                )
                shrunk = "UPDATE search_parts SET stale = 1, size = size - %s WHERE first = %s"
                _run(shrunk, sum(len(text) for _, text in own), part)

    def clear(self) -> None:
        for (part,) in _run("DELETE FROM search_parts RETURNING first"):
            _run(f"DROP TABLE search_{part}_trigrams")
            _run(f"DROP TABLE search_{part}")

    def purge(self) -> None:
        for number, (part,) in enumerate(_run("SELECT first FROM search_parts WHERE stale")):
            time.sleep(0.1 if number else 0)  # As long as a waiting writer sleeps between its tries.
            with transaction.atomic():
                _rewrite(part)

    def candidates(
        self, needles: Sequence[str], tags: Sequence[str], first: int, end: int, limit: int
    ) -> list[int]:
        """The highest rows of a range that may hold the needles, the longest first, and the tags."""
        trigrams = dict.fromkeys(
            text[at : at + 3] for text in (*needles, *tags) for at in range(len(text) - 2)
        )
        match = " ".join('"' + trigram.replace('"', '""') + '"' for trigram in trigrams)
        found: list[int] = []
        parts = "SELECT first FROM search_parts WHERE last >= %s AND first < %s ORDER BY first DESC"
        for (part,) in _run(parts, first, end):
            if 0 < len(needles[0]) < 3 and len(places := _starting(part, needles[0])) < _RARE:
                found += sorted({row for (row,) in places if first <= row < end}, reverse=True)
            else:
                query = f"SELECT rowid FROM search_{part}(%s) WHERE rowid >= %s AND rowid < %s"
                rows = _run(f"{query} ORDER BY rowid DESC LIMIT %s", match, first, end, limit)
                found += (row for (row,) in rows)
            if len(found) >= limit:
                break
        return found[:limit]


def _open(part: int) -> None:
    for statement in _CREATE:
        _run(statement.format(f"search_{part}"))
    _run("INSERT INTO search_parts VALUES (%s, %s, 0, 0)", part, part)


def _rewrite(part: int) -> None:
    _run(f"INSERT INTO search_{part} (search_{part}) VALUES ('optimize')")
    _run("UPDATE search_parts SET stale = 0 WHERE first = %s", part)


def _by_part(rows: list[tuple[int, str]]) -> Iterator[tuple[int, list[tuple[int, str]]]]:
    rows = sorted(rows)
    while rows:
        ((part,),) = _run("SELECT max(first) FROM search_parts WHERE first <= %s", rows[-1][0])
        cut = bisect_left(rows, (part, ""))
        yield part, rows[cut:]
        del rows[cut:]


def _starting(part: int, start: str) -> list[tuple[int, ...]]:
    query = f"SELECT doc FROM search_{part}_trigrams WHERE term >= %s AND term <= %s LIMIT %s"
    return _run(query, start, start + "\U0010ffff" * 2, _RARE)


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

    def purge(self) -> None:
        """Autovacuum does it, as for every other table."""

    def candidates(
        self, needles: Sequence[str], tags: Sequence[str], first: int, end: int, limit: int
    ) -> list[int]:
        patterns = [f"%{connection.ops.prep_for_like_query(text)}%" for text in (*needles, *tags)]
        query = "SELECT rowid FROM search WHERE rowid >= %s AND rowid < %s" + " AND text LIKE %s" * len(
            patterns
        )
        return [row for (row,) in _run(f"{query} ORDER BY rowid DESC LIMIT %s", first, end, *patterns, limit)]


def engine() -> Sqlite | Postgres:
    return Sqlite() if connection.vendor == "sqlite" else Postgres()


def _run(sql: str, *values: Any) -> list[tuple[int, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall() if cursor.description else []
