"""Conversations built from stored turns, kept in memory between steps.

Entries never change and their ids are never reused, so a cached conversation is right in every
process for as long as a history starts with the same entries.
"""

from dataclasses import dataclass

from agents import jsontext
from agents.cache import Cache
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


_cache = Cache[_Cached](256, _CAPACITY)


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
    return _cache.put(key, cached, cached.size).conversation


def forget(session: Session) -> None:
    _cache.forget((session.pk, session.sid))
