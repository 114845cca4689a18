"""Telling waiters that something changed: in this process at once, and in others through the database.

An event is a nudge that holds ids. Whoever hears one reads the store for the facts.
"""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.dispatch import receiver

from agents.harness.world import now_ms
from agents.models import Session
from agents.models.events import Event
from agents.store import sessions
from agents.store.threads import db

PROCESS = secrets.token_hex(8)

_POLL_S = 0.1
_KEPT_MS = 60_000

Heard = asyncio.Queue[tuple[str, Any]]

_listeners: dict[str, dict[Heard, asyncio.AbstractEventLoop]] = {}


def publish(topic: str, data: Any = None) -> None:
    """Call it in the transaction that made the change. It is heard once that commits."""
    Event.objects.create(process=PROCESS, topic=topic, data=data)
    transaction.on_commit(lambda: announce(topic, data))


def announce(topic: str, data: Any = None) -> None:
    """To this process alone, from any thread."""
    for queue, loop in list(_listeners.get(topic, {}).items()):
        with suppress(RuntimeError):  # Its loop has closed.
            loop.call_soon_threadsafe(queue.put_nowait, (topic, data))


@contextmanager
def listening(*topics: str) -> Iterator[Heard]:
    """Start listening before reading the state that you wait on, and no change can slip between."""
    queue: Heard = asyncio.Queue()
    for topic in topics:
        _listeners.setdefault(topic, {})[queue] = asyncio.get_running_loop()
    try:
        yield queue
    finally:
        for topic in set(topics):
            del _listeners[topic][queue]
            if not _listeners[topic]:
                del _listeners[topic]


async def relay() -> None:
    """Announce other processes' events here, until cancelled."""
    seen = await db(lambda: Event.objects.aggregate(last=Max("id"))["last"] or 0)
    swept = 0
    while True:
        await asyncio.sleep(_POLL_S)
        seen = await db(_announce_after, seen)
        if now_ms() - swept > _KEPT_MS:
            swept = now_ms()
            await db(Event.objects.filter(created__lt=swept - _KEPT_MS).delete)


def _announce_after(seen: int) -> int:
    rows = Event.objects.filter(id__gt=seen).order_by("id").values_list("id", "process", "topic", "data")
    for event_id, process, topic, data in rows:
        seen = event_id
        if process != PROCESS:
            announce(topic, data)
    return seen


@receiver(sessions.changed)
def _session_changed(sender: Session, **_: Any) -> None:
    if not sender.hidden:
        publish(f"agent/{sender.agent_id}", {"session": sender.sid, "size": sender.size})
