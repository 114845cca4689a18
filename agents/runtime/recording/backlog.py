"""The one thread that stores model calls, in the order in which things happened.

So a request never overtakes the reply that it carries on from. Python runs one thread at a time, so work
that nobody waits for is put off a little while calls follow each other closely.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import connection

T = TypeVar("T")

_MOST_BYTES = 64_000_000  # Of requests that may wait to be stored before callers are slowed.
_QUIET_S = 0.005
_LATEST_S = 0.5


@dataclass(frozen=True)
class _Work:
    size: int
    awaited: bool


_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="recorder")
_waiting: dict[Future[Any], _Work] = {}
_last_traffic = [0.0]


def note_traffic() -> None:
    _last_traffic[0] = time.monotonic()


def add(work: Callable[[], T], size: int = 0, *, awaited: bool = True) -> Future[T]:
    due = time.monotonic() + _LATEST_S

    def run() -> T:
        while time.monotonic() < min(due, _last_traffic[0] + _QUIET_S) and not (awaited or _is_awaited()):
            time.sleep(_QUIET_S)
        try:
            return work()
        finally:
            if connection.vendor != "sqlite":
                connection.close()

    future = _thread.submit(run)
    _waiting[future] = _Work(size, awaited)
    future.add_done_callback(_waiting.pop)
    return future


def _is_awaited() -> bool:
    return any(work.awaited for work in list(_waiting.values()))


async def caught_up(patience_s: float | None = None) -> None:
    if _waiting:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(add(lambda: None)), patience_s)


async def make_room() -> None:
    """A client is held up for a moment, but never until its own timeout by a store that is stuck."""
    if sum(work.size for work in list(_waiting.values())) > _MOST_BYTES:
        await caught_up(2)
