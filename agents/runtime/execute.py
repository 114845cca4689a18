"""Running an operation, alone or as a job that can be read, waited for and cancelled from any process."""

import asyncio
import contextvars
import inspect
import logging
import time
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import transaction

from agents import config
from agents.errors import INTERNAL_ERROR, Busy, Refused
from agents.models import Job
from agents.runtime import admission, prompts, waiting
from agents.runtime.authority import Caller
from agents.runtime.call import Call
from agents.runtime.registry import Input, Operation, lookup
from agents.store import cycles, events, jobs, proxy_keys
from agents.store.faults import Unavailable
from agents.store.threads import db, db_when_back

T = TypeVar("T")

logger = logging.getLogger(__name__)

_running: dict[str, asyncio.Task[Any]] = {}
_tasks: set[asyncio.Task[Any]] = set()  # One for each job that is being admitted, run or waited for.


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
            job = await waiting.ended(self.job.jid, 0)
            reason = job.error if job.status == Job.Status.FAILED else None
            raise Refused(reason or f"Job {job.jid} was cancelled")
        return self.task.result()

    async def ended(self, seconds: float) -> None:
        """Wait for the job itself, which may outlast its operation: a request waits only so long."""
        deadline = time.monotonic() + seconds
        await asyncio.wait([self.task], timeout=seconds)
        if self.job.status == Job.Status.PENDING:
            await waiting.ended(self.job.jid, deadline - time.monotonic())


async def run(
    caller: Caller, path: str, given: Any, patience_s: float | None = None, *, key: str | None = None
) -> Any:
    """The operation's output. Raises Refused if it fails, or if its job outlasts the caller's patience."""
    op = lookup(path)
    if op.job or key is not None:
        return await (await start(caller, path, given, key=key)).result(patience_s)
    args = admission.read_input(op, given)
    return await _call(op, await db(admission.admit, caller, op, args), args)


async def start(caller: Caller, path: str, given: Any, *, key: str | None = None) -> Started:
    """Run the operation as a job, in which any failure shows. If the caller has used this idempotency
    `key` before, nothing runs and the job is that first one."""
    op = lookup(path)
    if len(_tasks) >= (limit := config.settings().limits.concurrent_jobs):
        raise Busy(
            f"{limit} jobs are running, which is the limit (limits.concurrent_jobs in venue.toml)."
            " Try again shortly."
        )
    # Shielded, or a client that hangs up could leave a stored job that nothing runs.
    return await asyncio.shield(_spawn(_start(caller, op, given, key)))


async def ended(job_id: str, seconds: float) -> Job:
    """The job once it has ended, or as it stands when the time is up."""
    if task := _running.get(job_id):  # A job that runs here ends without an event.
        await asyncio.wait([task], timeout=seconds)
        seconds = 0
    return await waiting.ended(job_id, seconds)


async def cancel(caller: Caller, job_id: str) -> None:
    await db(_cancel, caller, job_id)


def stop(job_id: str) -> None:
    if job_id in _running:
        _running[job_id].cancel()


def _cancel(caller: Caller, job_id: str) -> None:
    job = jobs.get(caller.user, job_id)
    with transaction.atomic():
        cycles.withdraw(job)
        if jobs.settle(job.jid, Job.Status.CANCELLED, error="Cancelled"):
            events.publish(jobs.STOP, job.jid)


def _spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    # A fresh context, because the task may outlive the request that began it.
    task = asyncio.create_task(work, context=contextvars.Context())
    _tasks.add(task)
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled():
        task.exception()  # The job holds the failure, so asyncio need not log it.


async def _start(caller: Caller, op: Operation, given: Any, key: str | None) -> Started:
    try:
        args = admission.read_input(op, given)
        admitted = await db(admission.admit_job, caller, op, args, given, key)
    except Refused as refusal:
        return Started(await db(admission.refused_job, caller, op, refusal), _spawn(_fail(refusal)))
    if isinstance(admitted, Job):
        return Started(admitted, _spawn(_repeat(caller, op, args, admitted)))
    job = admitted.job
    assert job is not None
    # Accepted work is finished by a cycle, and the operation only waits for that.
    task = _spawn(_call(op, admitted, args) if op.accept else _run_job(op, admitted, args, job))
    _running[job.jid] = task
    task.add_done_callback(lambda _: _running.pop(job.jid))
    return Started(job, task)


async def _fail(refusal: Refused) -> None:
    raise refusal


async def _repeat(caller: Caller, op: Operation, args: Input, first: Job) -> Any:
    if op.accept:
        return await _call(op, await db(lambda: Call(caller, first.agent, first.session, first)), args)
    return await db(waiting.output_of, await waiting.ended(first.jid))


async def _call(op: Operation, call: Call, args: Input) -> Any:
    try:
        if inspect.iscoroutinefunction(op.function):
            return await op.function(call, args)
        return await db(op.function, call, args)
    except Refused:
        raise
    except Exception:
        await db(call.require_present)  # Readers take no lock, so a deletion can pull turns from under them.
        raise


async def _run_job(op: Operation, call: Call, args: Input, job: Job) -> Any:
    try:
        output = await _call(op, call, args)
    except Refused as refusal:
        await _finish(job, Job.Status.FAILED, tokens=call.tokens, **jobs.failure(refusal))
        raise
    except asyncio.CancelledError:
        if call.tokens:  # Whoever cancelled the job has ended it, without knowing what it had spent.
            await db(Job.objects.filter(pk=job.pk).update, tokens=call.tokens)
        raise
    except Exception:
        logger.exception("%s failed", op.path)
        await _finish(job, Job.Status.FAILED, tokens=call.tokens, error=INTERNAL_ERROR)
        raise
    kept = prompts.without_prompt(output, call.prompt)
    if not op.job:  # Those that always leave a job keep to the session that their input names.
        await db(jobs.note_quotes, job, kept, call.named_session)
        kept = proxy_keys.hidden_in(kept)
    await _finish(job, Job.Status.COMPLETE, output=kept, prompt=call.prompt, tokens=call.tokens)
    return output


async def _finish(job: Job, status: str, **fields: Any) -> None:
    try:
        await db(jobs.finish, job, status, **fields)
    except Unavailable as fault:
        _spawn(db_when_back(jobs.finish, job, status, **fields))  # Or the job would never end.
        raise type(fault)(f"Job {job.jid} ran, tools included, but is not yet recorded. {fault}") from None
