"""Conversations built from stored turns, kept in memory between steps.

Entries never change and their ids are never reused, so a cached conversation is right in every
process for as long as a history starts with the same entries.
"""

import threading
from dataclasses import dataclass

from agents import jsontext
from agents.harness.conversation import Conversation
from agents.harness.identity import Identity
from agents.models import Session
from agents.store.history import History

_CAPACITY = 24_000_000  # Bytes of stored JSON. In memory they take about three times that.


@dataclass(frozen=True)
class _Cached:
    history: History
    conversation: Conversation
    size: int


_cache: dict[tuple[int, str], _Cached] = {}  # Least recently used first.
_lock = threading.Lock()


def load(session: Session, history: History, identity: Identity | None) -> Conversation:
    key = (session.pk, session.sid)
    cached = _cache.get(key)
    if (
        not cached
        or cached.conversation.identity != identity
        or history[: len(cached.history)] != cached.history
    ):
        cached = _Cached(History(), Conversation(identity), 0)
    if bodies := [body for (body,) in history[len(cached.history) :].columns("body")]:
        conversation = cached.conversation.add(map(jsontext.loads, bodies))
        cached = _Cached(history, conversation, cached.size + sum(map(len, bodies)))
    with _lock:
        _cache.pop(key, None)
        _cache[key] = cached
        while len(_cache) > 1 and (len(_cache) > 256 or sum(c.size for c in _cache.values()) > _CAPACITY):
            del _cache[next(iter(_cache))]
    return cached.conversation


def forget(session: Session) -> None:
    with _lock:
        _cache.pop((session.pk, session.sid), None)
