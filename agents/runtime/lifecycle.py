"""What a process that runs jobs and cycles does from its start to its end."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from agents.runtime import dispatch, execute
from agents.store import cycles, events, jobs, leases
from agents.store.threads import db

logger = logging.getLogger(__name__)

_SWEEP_S = 2

TakeUp = Callable[[list[int]], Coroutine[Any, Any, None]]


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    await db(leases.enlist, takes_cycles=True)
    dispatch.run_here(True)
    async with _running(_adopt):
        yield


@asynccontextmanager
async def command() -> AsyncIterator[None]:
    """For a command that runs operations. It leaves cycles to a server if there is one."""
    await db(leases.enlist)
    dispatch.run_here(not any((await db(leases.living)).values()))
    async with _running(_adopt):
        yield
        await dispatch.drain()


async def _adopt(cycle_ids: list[int]) -> None:
    for cycle_id in cycle_ids:
        asyncio.create_task(dispatch.adopt(cycle_id))


@asynccontextmanager
async def _running(take_up: TakeUp) -> AsyncIterator[None]:
    duties = [asyncio.create_task(duty) for duty in (events.relay(), _obey(), _sweep(take_up))]
    try:
        yield
    finally:
        for duty in duties:
            duty.cancel()
        await dispatch.hand_over()


async def _obey() -> None:
    orders: dict[str, Callable[[Any], None]] = {cycles.STOP: dispatch.stop, execute.CANCEL: execute.stop}
    with events.listening(*orders) as heard:
        while True:
            topic, which = await heard.get()
            orders[topic](which)


async def _sweep(take_up: TakeUp) -> None:
    with events.listening(cycles.UNHELD) as heard:
        while True:
            try:
                if unheld := await db(_bury_the_dead):
                    await take_up(unheld)
            except Exception:
                logger.exception("Could not look for work that other processes have left")
            with suppress(TimeoutError):
                await asyncio.wait_for(heard.get(), _SWEEP_S)
            while not heard.empty():
                heard.get_nowait()


def _bury_the_dead() -> list[int]:
    """Fail their jobs and free their cycles. Returns the cycles that no process holds."""
    # Holders are read first: a process enlists before it holds anything.
    holders = set(filter(None, jobs.holders() | cycles.holders()))
    if dead := holders - leases.living().keys():
        jobs.fail_cut(dead)
        cycles.release(dead, crashed=True)
    return list(cycles.open_cycles().filter(process=None).values_list("pk", flat=True))
