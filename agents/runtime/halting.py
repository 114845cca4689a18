"""Suspending, resuming and terminating an agent, which may be in the middle of a cycle."""

import asyncio
from contextlib import suppress
from typing import Any

from agents.errors import Refused
from agents.models import Agent
from agents.runtime import dispatch
from agents.runtime.admission import require_state
from agents.store import agents, cycles, events, inbox
from agents.store.threads import db

_CLOSING_S = 2  # Only a process that has died takes this long to close its cycle.


async def suspend(agent: Agent, suspension: dict[str, Any]) -> None:
    reason = Refused(f"Agent {agent.name} is suspended", code="agent:suspended")
    await _halt(agent, Agent.Status.SUSPENDED, reason, suspension)


async def terminate(agent: Agent) -> None:
    await _halt(agent, Agent.Status.TERMINATED, Refused(f"Agent {agent.name} was deleted"))


def resume(agent: Agent, *, wake: bool) -> None:
    with agents.locked(agent):
        if agent.status != Agent.Status.SUSPENDED:
            raise Refused(f"Agent {agent.name} is not suspended")
        agents.set_status(agent, Agent.Status.SLEEPING)
        cycles.announce_status(agent)
        if wake:
            dispatch.wake(agent)


async def _halt(agent: Agent, status: str, reason: Refused, suspension: Any = None) -> None:
    """Returns once the cycle has closed, so that the caller finds its session free."""
    with events.listening(cycles.topic(agent.pk)) as heard, suppress(TimeoutError):
        await db(_set, agent, status, reason, suspension)
        async with asyncio.timeout(_CLOSING_S):
            while await db(agent.cycles.filter(end=None).exclude(stop=None).exists):
                await heard.get()


def _set(agent: Agent, status: str, reason: Refused, suspension: Any) -> None:
    with agents.locked(agent):
        is_pause = status == Agent.Status.SUSPENDED
        require_state(agent, "alive" if is_pause else "any")
        agents.set_status(agent, status, agent.error if is_pause else None, suspension)
        cycles.stop(agent.cycles.all(), str(reason))
        inbox.fail_waiting(agent, reason)
        if not is_pause:
            agent.work.all().delete()
        cycles.announce_status(agent)
