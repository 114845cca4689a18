"""A cycle's row, from the moment that it takes its work to the moment that it joins the timeline.

An agent with work to do has an open cycle, and each write of that cycle checks that this process still
holds it. Locks are taken in one order: the agent, the session, the cycle.
"""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.dispatch import receiver

from agents.harness.conversation import OUTCOME_UNKNOWN, Conversation
from agents.harness.turns import Turn, tool_turn
from agents.harness.world import now_ms
from agents.models import Agent, Job, Session
from agents.models.cycles import Cycle, Work
from agents.store import agents, bulk, erasure, events, inbox, jobs, sessions, tally
from agents.store.events import PROCESS
from agents.store.history import visible

STOP = "cycles/stop"  # With the cycle's id.
UNHELD = "cycles/unheld"  # A cycle waits for a process.

_LONGEST_BATCH = 1000  # How far back a reply whose calls are still open is looked for.


class Lost(Exception):
    """The cycle was stopped, or another process has taken it over."""


def topic(agent_id: int) -> str:
    """Says `{status, session}` when the agent's status changes, or one of its cycles begins or ends."""
    return f"status/{agent_id}"


def announce_status(agent: Agent, session: Session | None = None) -> None:
    events.publish(topic(agent.pk), {"status": str(agent.status), "session": session and session.sid})


def open_cycles() -> QuerySet[Cycle]:
    return Cycle.objects.filter(end=None)


def held(cycle: Cycle) -> QuerySet[Cycle]:
    """The count tells one holding from the next, should a process take back a cycle that it lost."""
    return open_cycles().filter(pk=cycle.pk, process=PROCESS, crashes=cycle.crashes)


def begin(agent: Agent, *, here: bool) -> tuple[Cycle, list[Work]] | None:
    """Open a cycle if the agent is idle and has work. Call it within `agents.locked`."""
    if agent.status != Agent.Status.SLEEPING or not (work := inbox.next_batch(agent)):
        return None
    if bulk.first(Cycle, "id", 'agent_id = %s AND "end" IS NULL', agent.pk):  # Stopped, and yet to close.
        return None
    session = agent.sessions.select_for_update().filter(pk=work[0].session_id).first()
    if session is None:  # Deleted this instant, and its work with it.
        return begin(agent, here=here)
    unknown = _unanswered(session)
    cycle = Cycle.objects.create(
        agent=agent,
        session=session,
        op=agent.settings.operation,
        process=PROCESS if here else None,
        first=session.size + len(unknown),
    )
    if turns := [*unknown, *(_user_turn(item) for item in work if not item.cycles)]:
        sessions.append(session, turns)
    for item in work:
        item.taken, item.cycles = True, item.cycles + 1
    bulk.update(work, ["taken", "cycles"])
    waiting = Job.objects.filter(jid__in=[item.jid for item in work if item.jid], status=Job.Status.PENDING)
    waiting.update(status=Job.Status.STARTED, updated=now_ms())
    _mark(agent, session, busy=True)
    if not here:
        events.publish(UNHELD)
    return cycle, work


def adopt(cycle_id: int) -> tuple[Cycle, list[Work]] | None:
    """Take a cycle that no process holds. Calls that it left unfinished are answered, never run again."""
    unheld = open_cycles().filter(pk=cycle_id, process=None)
    if (cycle := unheld.select_related("agent").first()) is None:
        return None
    with agents.locked(cycle.agent):
        session = cycle.agent.sessions.select_for_update().filter(pk=cycle.session_id or 0).first()
        if not unheld.update(process=PROCESS):
            return None
        cycle.refresh_from_db(fields=["stop", "crashes", "process"])
        cycle.session = session
        if session and (unknown := _unanswered(session)):
            sessions.append(session, unknown)
        return cycle, inbox.taken(cycle.agent)


def stop_reason(cycle: Cycle) -> str | None:
    """Why the cycle was told to stop, if it was. Raises Lost if it is no longer this process's."""
    for reason in held(cycle).select_for_update().values_list("stop", flat=True):
        return reason
    raise Lost


def require_held(cycle: Cycle) -> None:
    if stop_reason(cycle) is not None:
        raise Lost


def close(cycle: Cycle, session: Session | None, **fields: Any) -> None:
    """Call it with the agent and the session locked."""
    held(cycle).update(end=now_ms(), process=None, **fields)
    _mark(cycle.agent, session, busy=False)


def stop(cycles: QuerySet[Cycle], reason: str) -> None:
    """The process that holds the cycle closes it. Until it has, the cycle can store nothing more."""
    for cycle_id in cycles.filter(end=None, stop=None).values_list("pk", flat=True):
        Cycle.objects.filter(pk=cycle_id).update(stop=reason)
        events.publish(STOP, cycle_id)


def withdraw(job: Job) -> None:
    """Take a cancelled job's work off the queue, and stop a cycle that has nothing else to answer."""
    if job.agent and Work.objects.filter(jid=job.jid).exists():
        with agents.locked(job.agent):
            job.agent.work.filter(jid=job.jid).delete()
            if not job.agent.work.filter(taken=True).exists():
                stop(job.agent.cycles.all(), "Cancelled")


def holders() -> set[str | None]:
    return set(open_cycles().values_list("process", flat=True).distinct())


def release(processes: Collection[str], *, crashed: bool, **which: Any) -> None:
    with transaction.atomic():
        theirs = open_cycles().filter(process__in=processes, **which)
        if theirs.update(process=None, crashes=F("crashes") + int(crashed)):
            events.publish(UNHELD)


def _mark(agent: Agent, session: Session | None, *, busy: bool) -> None:
    if session:
        session.busy = busy
        bulk.update([session], ["busy", *tally.ASIDE])
    if agent.status in (Agent.Status.SLEEPING, Agent.Status.RUNNING):
        agents.set_status(agent, Agent.Status.RUNNING if busy else Agent.Status.SLEEPING)
    announce_status(agent, session)


def _user_turn(work: Work) -> Turn:
    source = "request" if work.kind == Work.Kind.TASK else "chat"
    turn: Turn = {"role": "user", "content": work.content, "ts": now_ms(), "source": source}
    return {**turn, "caller": work.caller, "jobId": work.jid} if work.jid else {**turn, "caller": work.caller}


def _unanswered(session: Session) -> list[Turn]:
    """An error result for each call of the last reply that has no result."""
    recent = visible(session)[-_LONGEST_BATCH:]
    if [*recent[-1:].columns("kind")] in ([], [("answer",)]):
        return []
    last = max(recent.where(kind__in=("assistant", "answer")), default=len(recent))
    return [
        {**tool_turn(call["id"], call["name"], OUTCOME_UNKNOWN), "ts": now_ms(), "source": "tool"}
        for call in Conversation().add(recent[last:].entries()).unanswered
    ]


@receiver(erasure.erasing)
def _session_deleted(sender: Session, **_: Any) -> None:
    stop(sender.cycles.all(), erasure.SESSION_DELETED)
    sender.cycles.update(detail=None)
    for job_id in sender.work.exclude(jid=None).values_list("jid", flat=True):
        events.publish(jobs.topic(job_id or ""))
