"""Sorting and filtering a list of sessions."""

import re
from typing import Literal

from django.db.models import F, Func, QuerySet
from django.db.models.functions import Coalesce, Lower

from agents import jsontext
from agents.models import Session

Sort = Literal["updated", "created", "title", "turns", "failures", "tokens"]

_NAME = Coalesce("title", "opening")
_COLUMNS: dict[str, F | Func] = {"title": Lower(_NAME), "turns": F("size"), "tokens": F("total_tokens")}


def narrowed(
    sessions: QuerySet[Session],
    title: str | None,
    failed: bool,
    since: int | None = None,
    until: int | None = None,
) -> QuerySet[Session]:
    conditions = {
        # On SQLite, `icontains` ignores the case of ASCII letters alone.
        "shown__iregex": title and re.escape(jsontext.printable(title.strip())),
        "failures__gt": 0 if failed else None,
        "updated__gte": since,
        "updated__lt": until,
    }
    return sessions.alias(shown=_NAME).filter(
        **{key: v for key, v in conditions.items() if v not in (None, "")}
    )


def ordered(sessions: QuerySet[Session], sort: Sort, ascending: bool) -> QuerySet[Session]:
    column = _COLUMNS.get(sort, F(sort))
    return sessions.order_by(column.asc() if ascending else column.desc(), "-pk")
