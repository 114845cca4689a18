"""Running an operation: check its input and the caller's authority, call it, and keep its job."""

import asyncio
import contextvars
import inspect
import logging
from dataclasses import dataclass
from typing import Any

from agents.errors import NotFound, Refused
from agents.harness.validation import validated
from agents.models import Agent, Job
from agents.runtime import prompts
from agents.runtime.authority import Caller, authorize
from agents.runtime.call import Call
from agents.runtime.registry import Input, Operation, State, lookup
from agents.store import jobs, sessions
from agents.store.threads import db

logger = logging.getLogger(__name__)

_running: dict[str, asyncio.Task[Any]] = {}


@dataclass(frozen=True)
class Started:
    job: Job
    task: asyncio.Future[Any]  # The operation's output, or its failure.

    async def result(self, patience_s: float | None = None) -> Any:
        """Giving up on the wait, as when a client hangs up, leaves the job running."""
        await asyncio.wait([self.task], timeout=patience_s)
        if not self.task.done():
            raise Refused(f"Job {self.job.jid} is still running. Read it at /api/v1/jobs/{self.job.jid}.")
        if self.task.cancelled():
            raise Refused(f"Job {self.job.jid} was cancelled")
        return self.task.result()


async def run(caller: Caller, path: str, given: Any, patience_s: float | None = None) -> Any:
    """The operation's output. Raises Refused if it fails, or if its job outlasts the caller's patience."""
    op = lookup(path)
    if op.job:
        return await (await start(caller, path, given)).result(patience_s)
    args = _read_input(op, given)
    return await _call(op, await db(_admit, caller, op, args), args)


async def start(caller: Caller, path: str, given: Any) -> Started:
    """Run the operation as a job. Any failure but an unknown operation shows in the job."""
    op = lookup(path)
    job = Job(user_id=caller.user, caller=caller.did, op=op.path)
    try:
        args = _read_input(op, given)
        call = await db(_admit_job, caller, op, args, job, given)
    except Refused as refusal:
        # Refused input is not kept: it may hold a provider's key.
        await db(_save_refused, job, refusal)
        task: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        task.set_exception(refusal)
    else:
        # A fresh context, because the task may outlive the request that began it.
        task = asyncio.create_task(_run_job(op, call, args, job), context=contextvars.Context())
        _running[job.jid] = task
    task.add_done_callback(lambda done: _release(job, done))
    return Started(job, task)


async def cancel(caller: Caller, job_id: str) -> None:
    job = await db(jobs.get, caller.user, job_id)
    if await db(jobs.finish, job, Job.Status.CANCELLED, error="Cancelled") and job.jid in _running:
        _running[job.jid].cancel()


def _release(job: Job, task: asyncio.Future[Any]) -> None:
    _running.pop(job.jid, None)
    if not task.cancelled():
        task.exception()  # The job holds the failure, so asyncio need not log it.


def _read_input(op: Operation, given: Any) -> Input:
    return validated(op.input.model_validate, {} if given is None else given)


def _admit(caller: Caller, op: Operation, args: Input) -> Call:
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


def _admit_job(caller: Caller, op: Operation, args: Input, job: Job, given: Any) -> Call:
    call = _admit(caller, op, args)
    job.input, job.agent, job.session, call.job = given, call.target, call.named_session, job
    job.save()
    return call


def _save_refused(job: Job, refusal: Refused) -> None:
    job.status = Job.Status.FAILED
    vars(job).update(jobs.failure(refusal))
    job.save()


async def _call(op: Operation, call: Call, args: Input) -> Any:
    if inspect.iscoroutinefunction(op.function):
        return await op.function(call, args)
    return await db(op.function, call, args)


async def _run_job(op: Operation, call: Call, args: Input, job: Job) -> Any:
    try:
        output = await _call(op, call, args)
    except Refused as refusal:
        await db(jobs.finish, job, Job.Status.FAILED, tokens=call.tokens, **jobs.failure(refusal))
        raise
    except Exception:
        logger.exception("%s failed", op.path)
        await db(jobs.finish, job, Job.Status.FAILED, error="An internal error; the server's log has it")
        raise
    kept = prompts.without_prompt(output, call.prompt)
    await db(jobs.finish, job, Job.Status.COMPLETE, output=kept, prompt=call.prompt, tokens=call.tokens)
    return output
