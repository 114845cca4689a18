"""What is worked out from stored turns, kept in memory. Turns never change, so it is never stale."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

from django.dispatch import receiver

from agents.analysis.facts import Facts, facts_of
from agents.cache import Cache
from agents.models import Session
from agents.store import erasure
from agents.store.history import History, history_of

T = TypeVar("T")

_BLOCK = 512

_results = Cache[tuple[Any]](64)  # Each is wrapped, because None is a result too.


def facts(session: Session, history: History | None = None) -> list[Facts]:
    """Of every entry of the session, or of that stretch of it."""
    found: list[Facts] = []
    for first, end in (history_of(session) if history is None else history).spans:
        for block in range(first - first % _BLOCK, end, _BLOCK):
            found += _facts(session.sid, max(first, block), min(end, block + _BLOCK))
    return found


def remembered(session: Session, history: History, key: Hashable, work: Callable[[], T]) -> T:
    """The result of `work`, which must depend only on that history and the key. Never change it."""
    whole = (session.sid, history, key)
    result: T = (_results.get(whole) or _results.put(whole, (work(),)))[0]
    return result


@lru_cache(maxsize=256)
def _facts(session_id: str, first: int, end: int) -> tuple[Facts, ...]:
    return tuple(map(facts_of, History.of([(first, end)]).entries()))


@receiver(erasure.erasing)
def _forget(**_: Any) -> None:
    _results.clear()
