"""What a process that runs jobs and cycles does from its start to its end."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from django.conf import settings

from agents.outbound import toolservers
from agents.runtime import dispatch, execute, queue, traces
from agents.store import cycles, events, jobs, leases, search
from agents.store.faults import Unavailable
from agents.store.threads import db

logger = logging.getLogger(__name__)

_SWEEP_S = 2


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    """For a server or a worker."""
    takes_cycles = settings.VENUE_RUNS_CYCLES

    async def share_out() -> None:
        if (unheld := await db(_unheld)) and takes_cycles:
            await queue.offer(list(unheld), await db(leases.living))

    await db(leases.enlist, takes_cycles=takes_cycles)
    await db(_unheld)  # So that the first request already finds the last run's jobs failed.
    await db(search.purge)  # In case the last run ended in the middle of a deletion.
    dispatch.run_here(takes_cycles)
    async with _running(share_out, traces.attend()):
        yield


@asynccontextmanager
async def command() -> AsyncIterator[None]:
    """For a command that runs operations. It leaves their cycles to a server or worker, which has the keys
    and the tool servers. If there is none, it runs them itself and ends only after they have."""

    async def stand_in() -> None:
        dispatch.run_here(alone := not any((await db(leases.living)).values()))
        for cycle_id, agent_id in (await db(_unheld)).items() if alone else ():
            if agent_id in dispatch.woken:
                await dispatch.adopt(cycle_id)

    await db(leases.enlist)
    await stand_in()
    async with _running(stand_in):
        yield
        await stand_in()
        await dispatch.drain()


@asynccontextmanager
async def _running(
    sweep: Callable[[], Awaitable[None]], *more: Coroutine[Any, Any, None]
) -> AsyncIterator[None]:
    duties = [asyncio.create_task(duty) for duty in (events.relay(), _obey(), _keep_sweeping(sweep), *more)]
    try:
        yield
    finally:
        for duty in duties:
            duty.cancel()
        dispatch.run_here(False)
        await queue.close()
        await dispatch.hand_over()
        await toolservers.stop_all()


async def _obey() -> None:
    orders: dict[str, Callable[[Any], None]] = {cycles.STOP: dispatch.stop, jobs.STOP: execute.stop}
    with events.listening(*orders) as heard:
        while True:
            topic, which = await heard.get()
            orders[topic](which)


async def _keep_sweeping(sweep: Callable[[], Awaitable[None]]) -> None:
    """At once when a cycle is left for others, and on a timer because the dead say nothing."""
    with events.listening(cycles.UNHELD) as heard:
        while True:
            try:
                await sweep()
            except Unavailable as fault:
                logger.warning("%s", fault)
            except Exception:
                logger.exception("Could not take up the work that other processes left")
            await heard.within(_SWEEP_S)


def _unheld() -> dict[int, int]:
    """Fail dead processes' jobs and free their cycles. Returns the unheld cycles, each with its agent."""
    # Holders are read first, because a process enlists before it holds anything.
    holders = set(filter(None, jobs.holders() | cycles.holders()))
    if dead := holders - leases.living().keys():
        jobs.fail_cut(dead)
        cycles.release(dead, crashed=True)
    return dict(cycles.open_cycles().filter(process=None).values_list("pk", "agent"))
