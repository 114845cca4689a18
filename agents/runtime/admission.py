"""What comes before an operation runs: checking its input and the caller, and storing its job."""

from typing import Any

from django.db import IntegrityError, transaction

from agents import jsontext
from agents.errors import Conflict, NotFound, Refused
from agents.harness.validation import validated
from agents.models import Agent, Job
from agents.runtime.authority import Caller, authorize
from agents.runtime.call import Call
from agents.runtime.registry import Input, Operation, State
from agents.store import bulk, events, jobs, leases, sessions

_LONGEST_KEY = 255


def read_input(op: Operation, given: Any) -> Input:
    return validated(op.input.model_validate, {} if given is None else given)


def admit(caller: Caller, op: Operation, args: Input) -> Call:
    names = {field.alias: name for name, field in type(args).model_fields.items()}
    target = getattr(args, names[op.need.key]) if op.need.key in names else None
    call = Call(caller, authorize(caller, op.path, op.need, target))
    if call.target:
        require_state(call.target, op.state)
        if (session_id := getattr(args, "session_id", None)) is not None:
            call.named_session = sessions.find(call.target, session_id)
    return call


def require_state(agent: Agent, state: State) -> None:
    if state != "any" and agent.status == Agent.Status.TERMINATED:
        raise NotFound(f"Agent {agent.name} not found: it was deleted", field="agentId")
    if state == "awake" and agent.status == Agent.Status.SUSPENDED:
        cause = f" ({agent.error})" if agent.error else ""
        raise Refused(f"Agent {agent.name} is suspended{cause}. Resume it first.", code="agent:suspended")


def admit_job(caller: Caller, op: Operation, args: Input, given: Any, key: str | None) -> Call | Job:
    """The call, with its new job stored; or the job that first used this idempotency key."""
    if first := _first_with(key, caller, op, given):
        return first
    call = admit(caller, op, args)
    job = call.job = Job(user_id=caller.user, caller=caller.did, op=op.path, key=key, input=given)
    job.agent, job.session = call.target, call.named_session
    leases.enlist()
    try:
        with transaction.atomic():
            if op.accept:
                job.status = Job.Status.PENDING
                op.accept(call, args)
            else:
                job.process = events.PROCESS
                bulk.add(job)
                if caller.sessions:
                    job.quotes.add(*caller.sessions)
    except IntegrityError:
        if first := _first_with(key, caller, op, given):
            return first
        raise NotFound("The agent or the session has just been deleted") from None
    return call


def refused_job(caller: Caller, op: Operation, refusal: Refused) -> Job:
    """Refused input is not kept, since it may hold a provider's key. Nothing ran, so no key is used up."""
    failed = {"status": Job.Status.FAILED, **jobs.failure(refusal)}
    return Job.objects.create(user_id=caller.user, caller=caller.did, op=op.path, **failed)


def _first_with(key: str | None, caller: Caller, op: Operation, given: Any) -> Job | None:
    if key is None:
        return None
    if not (0 < len(key) <= _LONGEST_KEY and key.isprintable()):
        raise Refused(f"Idempotency-Key must have 1 to {_LONGEST_KEY} printable characters")
    first = Job.objects.filter(user=caller.user, key=key).first()
    if first is None:
        return None
    # An erased job has no input left to compare.
    differs = first.input is not None and jsontext.canonical(first.input) != jsontext.canonical(given)
    if first.op != op.path or differs:
        raise Conflict(
            f"This Idempotency-Key was used for a different request, job {first.jid}. Use a new key."
        )
    return first
