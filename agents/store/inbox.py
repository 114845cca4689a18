"""The chats, messages and tasks that wait for an agent. Change them within `agents.locked`."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count

from agents import config
from agents.errors import Busy, Refused
from agents.harness.turns import Tokens
from agents.models import Agent, Job, Session
from agents.models.cycles import Work
from agents.store import bulk, jobs


def add(session: Session, kind: str, **fields: Any) -> None:
    agent, limit = session.agent, config.settings().limits.concurrent_jobs
    if bulk.first(Work, "id", "agent_id = %s LIMIT 1 OFFSET %s", agent.pk, limit - 1):
        raise Busy(
            f"Agent {agent.name} has {limit} messages and tasks waiting, which is the limit"
            " (limits.concurrent_jobs in venue.toml). Try again when it has caught up."
        )
    bulk.add(Work(agent=agent, session=session, kind=kind, **fields))


def next_batch(agent: Agent) -> list[Work]:
    """The oldest task, else the oldest message, with every message of its session. The task comes last."""
    waiting = bulk.values(Work, ("id", "kind", "session_id"), "agent_id = %s ORDER BY id", agent.pk)
    if not waiting:
        return []
    lead, _, session = next((row for row in waiting if row[1] == Work.Kind.TASK), waiting[0])
    ids = [pk for pk, kind, of in waiting if pk == lead or (of == session and kind != Work.Kind.TASK)]
    return _in_order(bulk.select(Work, f"id IN ({', '.join(map(str, ids))})"))


def taken(agent: Agent) -> list[Work]:
    return _in_order(agent.work.filter(taken=True))


def waiting_for(agent_ids: Iterable[int]) -> set[int]:
    """Those agents, and all whose cycles wait for one of them through a chain of chats."""
    found, newest = set(agent_ids), set(agent_ids)
    while newest:
        chats = Work.objects.filter(agent__in=newest).values_list("within", flat=True)
        newest = {waiter for within in chats for waiter in within} - found
        found |= newest
    return found


def stop_waiting(job_id: str) -> None:
    """The chat will still be answered, but the cycle that sent it has gone on."""
    Work.objects.filter(jid=job_id).update(within=[])


def task_counts(agents: Iterable[Agent]) -> dict[int, int]:
    tasks = Work.objects.filter(agent__in=agents, kind=Work.Kind.TASK)
    return dict(tasks.values_list("agent").annotate(Count("pk")))


def _in_order(work: Iterable[Work]) -> list[Work]:
    return sorted(work, key=lambda item: (item.kind == Work.Kind.TASK, item.pk))


def settle(work: Work, outcome: dict[str, Any] | Refused, tokens: Tokens | None = None) -> None:
    """End its job with that output or failure, and take it off the queue."""
    if work.jid and isinstance(outcome, Refused):
        jobs.settle(work.jid, Job.Status.FAILED, tokens=tokens, **jobs.failure(outcome))
    elif work.jid:
        jobs.settle(work.jid, Job.Status.COMPLETE, tokens=tokens, output=outcome)
    Work.objects.filter(pk=work.pk).delete()


def fail_waiting(agent: Agent, error: Refused) -> None:
    """Every chat and task. Messages, which no one waits for, stay."""
    for work in agent.work.exclude(kind=Work.Kind.MESSAGE).only("jid", "agent"):
        settle(work, error)
