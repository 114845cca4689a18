"""Telling waiters that something changed: in this process at once, and in others through the database.

An event is a nudge that holds ids. Whoever hears one reads the store for the facts.
"""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import connection, transaction
from django.db.models import Max
from django.dispatch import receiver

from agents.harness.world import now_ms
from agents.models import Session
from agents.models.events import Event
from agents.store import bulk, postgres, sessions
from agents.store.faults import Unavailable
from agents.store.threads import db

PROCESS = secrets.token_hex(8)
STOPPING = "stopping"  # Announced when this server begins to shut down.

_POLL_S = 0.1
_KEPT_MS = 300_000
_LONGEST_WRITE_MS = 30_000
_CHANNEL = "venue_events"
_STARTED = now_ms()

logger = logging.getLogger(__name__)


class Heard(asyncio.Queue[tuple[str, Any]]):
    """Each event as its topic and its data."""

    def so_far(self) -> list[tuple[str, Any]]:
        return [self.get_nowait() for _ in range(self.qsize())]

    async def within(self, seconds: float) -> list[tuple[str, Any]]:
        """All that has come, as soon as anything has. Nothing if the time runs out."""
        try:
            async with asyncio.timeout(seconds):
                return [await self.get(), *self.so_far()]
        except TimeoutError:
            return []


_listeners: dict[str, dict[Heard, asyncio.AbstractEventLoop]] = {}


def publish(topic: str, data: Any = None) -> None:
    """Call it in the transaction that made the change. It is heard once that commits."""
    event = Event(process=PROCESS, topic=topic, data=data)
    if connection.vendor == "postgresql":
        event.save()
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_notify(%s, %s)", [_CHANNEL, f"{PROCESS} {event.pk}"])
    else:
        bulk.insert([event])
    transaction.on_commit(lambda: announce(topic, data))


def announce(topic: str, data: Any = None) -> None:
    """To this process alone, from any thread."""
    for queue, loop in list(_listeners.get(topic, {}).items()):
        with suppress(RuntimeError):  # Its loop has closed.
            loop.call_soon_threadsafe(queue.put_nowait, (topic, data))


@contextmanager
def listening(*topics: str) -> Iterator[Heard]:
    """Start listening before reading the state that you wait on, and no change can slip between."""
    queue = Heard()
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
    follow = _poll if connection.vendor == "sqlite" else _listen
    stop = threading.Event()
    threading.Thread(target=_follow_until, args=[stop, follow], name="events", daemon=True).start()
    try:
        while True:
            with suppress(Unavailable):
                await db(Event.objects.filter(created__lt=now_ms() - _KEPT_MS).delete)
            await asyncio.sleep(_KEPT_MS / 1000)
    finally:
        stop.set()


def _follow_until(stop: threading.Event, follow: Callable[[int], Iterator[None]]) -> None:
    """After a break in the connection, the table supplies what was missed. A nudge may then come twice."""
    heard_until, failing = _STARTED, False
    while not stop.is_set():
        try:
            for _ in follow(heard_until):
                # An event is dated when it is written, which can be a while before it commits.
                heard_until, failing = now_ms() - _LONGEST_WRITE_MS, False
                if stop.is_set():
                    break
        except Exception as error:
            if not failing:
                logger.warning("Not hearing from other processes until the database is back: %s", error)
            failing = True
            stop.wait(1)
        connection.close()


def _poll(since: int) -> Iterator[None]:
    """SQLite has one writer at a time, so ids commit in order."""
    seen = Event.objects.filter(created__lt=since).aggregate(last=Max("id"))["last"] or 0
    while True:
        seen = max(_announce_rows(id__gt=seen), default=seen)
        yield
        time.sleep(_POLL_S)


def _listen(since: int) -> Iterator[None]:
    """On PostgreSQL a lower id can commit after a higher one, so each commit names its own events."""
    with postgres.connect() as listener:
        listener.execute(f"LISTEN {_CHANNEL}")
        postgres.drop_dead_connections()
        _announce_rows(created__gte=since)
        while True:
            connection.close()  # Back to the pool while it waits.
            yield
            notices = [notice.payload.split() for notice in listener.notifies(timeout=1, stop_after=1)]
            if ids := [int(event_id) for process, event_id in notices if process != PROCESS]:
                _announce_rows(id__in=ids)


def _announce_rows(**which: Any) -> list[int]:
    rows = Event.objects.filter(**which).order_by("id").values_list("id", "process", "topic", "data")
    for _, process, topic, data in rows:
        if process != PROCESS:
            announce(topic, data)
    return [row[0] for row in rows]


def sessions_topic(agent_id: int) -> str:
    """Says `{session, size}` whenever one of the agent's visible sessions changes."""
    return f"agent/{agent_id}"


@receiver(sessions.changed)
def _session_changed(sender: Session, **_: Any) -> None:
    if not sender.hidden:
        publish(sessions_topic(sender.agent_id), {"session": sender.sid, "size": sender.size})
