"""Job records."""

import re
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Case, F, QuerySet, TextField, Value, When

from agents import jsontext
from agents.errors import NotFound, Refused
from agents.harness.world import now_ms
from agents.models import Job, Session
from agents.store import bulk, events
from agents.store.sessions import read_id

STOP = "jobs/stop"  # With the id of a job that has been ended while its operation runs.

_SESSION_ID = re.compile(r'essionId":"(?:0x)?([0-9a-fA-F]{32})"')


def get(user: str, job_id: str) -> Job:
    try:
        return Job.objects.get(user=user, jid=read_id(job_id, "job id"))
    except (Job.DoesNotExist, Refused):
        raise NotFound(f"Job {job_id[:66]} not found") from None


def topic(job_id: str) -> str:
    """Where `settle` says that the job has ended."""
    return f"job/{job_id}"


def finish(job: Job, status: str, **fields: Any) -> bool:
    """A job ends once: returns False, and changes nothing, if it already has."""
    # Only a repeat of its key, in some other process, can be waiting for a job that ran here.
    return (settle if job.key else _end)(job.jid, status, **fields)


def settle(job_id: str, status: str, **fields: Any) -> bool:
    """Finish a job, and tell whoever waits for it in any process."""
    with transaction.atomic(savepoint=False):
        if ended := _end(job_id, status, **fields):
            events.publish(topic(job_id))
    return ended


def _end(job_id: str, status: str, **fields: Any) -> bool:
    ending = {"status": str(status), "updated": now_ms(), "process": None, **fields}
    return bool(bulk.change(Job, ending, "jid = %s AND status IN (%s, %s)", job_id, *Job.OPEN))


def erase(jobs: QuerySet[Job], reason: str) -> None:
    """Those that are running fail and are stopped, since no one could read or cancel them afterwards."""
    for job_id in jobs.filter(status__in=Job.OPEN, process__isnull=False).values_list("jid", flat=True):
        events.publish(STOP, job_id)
    status = Case(
        When(status__in=Job.OPEN, then=Value(Job.Status.FAILED.value, TextField())), default=F("status")
    )
    jobs.update(status=status, input=None, output=None, prompt=None, error=reason)


def note_quotes(job: Job, output: Any, used: Session | None) -> None:
    """Whatever gives a session's text gives its id beside it."""
    ids = {
        *map(str.lower, _SESSION_ID.findall(jsontext.dumps([job.input, output]))),
        *([used.sid] if used else []),
    }
    if ids:
        with transaction.atomic():
            named = Session.objects.filter(agent__owner=job.user_id, sid__in=ids).exclude(
                pk=job.session_id or 0
            )
            job.quotes.add(*named.values_list("pk", flat=True))


def failure(error: Refused) -> dict[str, Any]:
    return {"error": jsontext.printable(str(error)), "error_code": error.code, "error_status": error.status}


def holders() -> set[str | None]:
    return set(Job.objects.filter(process__isnull=False).values_list("process", flat=True).distinct())


def fail_cut(dead: Collection[str]) -> None:
    """The jobs that those processes were running. A tool may have run, so they are never run again."""
    cut = Job.objects.filter(process__isnull=False, process__in=dead)
    error = "Venue stopped while this job ran, so its outcome is unknown. It was not run again."
    for job_id in list(cut.values_list("jid", flat=True)):
        settle(job_id, Job.Status.FAILED, error=error)
    cut.update(process=None)


def note_progress(job: Job, output: Any, tokens: Any) -> None:
    """The output so far, which a cancelled or failed job keeps. An erased job has no input: skip it."""
    unfinished = Job.objects.filter(pk=job.pk, input__isnull=False).exclude(status=Job.Status.COMPLETE)
    unfinished.update(output=output, tokens=tokens)
