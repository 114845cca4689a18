"""Waiting on a held call. It takes no thread and no database connection."""

import asyncio
from contextlib import suppress
from typing import Any

from agents.harness.world import now_ms
from agents.models.proxy import Held
from agents.runtime.recording import recorder
from agents.runtime.recording.recorder import ModelCall
from agents.runtime.recording.replies import Answer
from agents.store import events, held
from agents.store.faults import Unavailable
from agents.store.threads import db

_CHECK_S = 2

_leaving: set[asyncio.Task[None]] = set()


async def wait(call: ModelCall, stop: Held) -> dict[str, Any] | None:
    """What the call was released with, or None if its session was deleted."""
    answered = False
    try:
        with events.listening(held.topic(stop.id)) as heard:
            while True:
                with suppress(Unavailable):
                    now = await db(held.check, stop.id)
                    if answered := now is None or now.released:
                        return now.outcome if now else None
                await heard.within(_CHECK_S)
    finally:
        task = asyncio.create_task(_leave(call, stop, answered))
        _leaving.add(task)
        task.add_done_callback(_leaving.discard)


async def _leave(call: ModelCall, stop: Held, answered: bool) -> None:
    await recorder.do(call, lambda: held.leave(stop, answered=answered))
    if not answered:
        ended, gone = now_ms(), Answer(fault="The client hung up while this call was held")
        original = stop.detail["assistant"] if stop.response else None
        await asyncio.sleep(held.GRACE_MS / 1000 + 0.1)
        await recorder.do(
            call, lambda: recorder.record(call, gone, ended, None, original) if held.lapse(stop) else None
        )
