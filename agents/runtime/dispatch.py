"""The cycles that this process runs. It starts one the moment that the transaction opening it commits."""

import asyncio
import contextvars
import logging
from contextlib import nullcontext, suppress
from functools import partial

from django.db import transaction

from agents import config
from agents.errors import NotFound, Refused
from agents.models import Agent
from agents.runtime.cycle import LiveCycle
from agents.runtime.settling import Ending
from agents.store import agents, cycles
from agents.store.events import PROCESS
from agents.store.threads import db, db_when_back

logger = logging.getLogger(__name__)

woken: set[int] = set()  # The agents that this process has given work.

_loop: asyncio.AbstractEventLoop | None = None  # Set while this process runs the work that it accepts.
_drivers: set[asyncio.Task[None]] = set()
_looping: dict[int, asyncio.Task[Ending]] = {}  # By the cycle's id.


def run_here(yes: bool) -> None:
    global _loop
    _loop = asyncio.get_running_loop() if yes else None


def wake(agent: Agent) -> None:
    """Open a cycle if the agent is idle and has work. Call it within `agents.locked`."""
    woken.add(agent.pk)
    loop = _loop if len(_drivers) < config.settings().limits.concurrent_jobs else None
    if (begun := cycles.begin(agent, here=loop is not None)) and loop:
        live = LiveCycle(*begun, resumed=False)
        transaction.on_commit(partial(loop.call_soon_threadsafe, _start, live, context=contextvars.Context()))


async def adopt(cycle_id: int) -> None:
    """Run a cycle that no process holds to its end. Does nothing if another got there first."""
    with suppress(NotFound):
        if adopted := await db(cycles.adopt, cycle_id):
            await asyncio.wait([_start(LiveCycle(*adopted, resumed=True))])


def stop(cycle_id: int) -> None:
    if cycle_id in _looping:
        _looping[cycle_id].cancel()


async def drain() -> None:
    while _drivers:
        await asyncio.wait(_drivers)


async def hand_over() -> None:
    """Leave this process's cycles, as far as they have come, to whichever runs next."""
    for driver in _drivers:
        driver.cancel()
    await drain()
    await db(cycles.release, [PROCESS], crashed=False)


def _start(live: LiveCycle) -> asyncio.Task[None]:
    driver = asyncio.create_task(_drive(live), context=contextvars.Context())
    _drivers.add(driver)
    driver.add_done_callback(_drivers.discard)
    return driver


async def _drive(live: LiveCycle) -> None:
    looping = _looping[live.cycle.pk] = asyncio.create_task(live.run())
    try:
        await asyncio.wait([looping])
    finally:
        looping.cancel()
        _looping.pop(live.cycle.pk, None)
    try:
        await db(_end, live, Refused("Stopped") if looping.cancelled() else looping.result())
    except (cycles.Lost, NotFound):
        pass
    except Exception:
        logger.exception("A cycle of %s could not be stored", live.cycle.agent.name)
        # As if this process had died, or the agent would stay locked for as long as it lives.
        await db_when_back(cycles.release, [PROCESS], crashed=True, pk=live.cycle.pk)


def _end(live: LiveCycle, ending: Ending) -> None:
    with live.recorder.lock if live.recorder else nullcontext(), agents.locked(live.cycle.agent):
        live.end(ending)
        wake(live.cycle.agent)
