"""Job records."""

from typing import Any

from agents import jsontext
from agents.errors import NotFound, Refused
from agents.harness.world import now_ms
from agents.models import Job
from agents.store.sessions import read_id


def get(user: str, job_id: str) -> Job:
    try:
        return Job.objects.get(user=user, jid=read_id(job_id, "job id"))
    except (Job.DoesNotExist, Refused):
        raise NotFound(f"Job {job_id[:66]} not found") from None


def finish(job: Job, status: str, **fields: Any) -> bool:
    """A job ends once: returns False, and changes nothing, if it already has."""
    ending = {"status": status, "updated": now_ms(), **fields}
    return bool(Job.objects.filter(pk=job.pk, status__in=Job.OPEN).update(**ending))


def note_progress(job: Job, output: Any, tokens: Any) -> None:
    """The output so far, which a cancelled or failed job keeps. An erased job has no input: skip it."""
    unfinished = Job.objects.filter(pk=job.pk, input__isnull=False).exclude(status=Job.Status.COMPLETE)
    unfinished.update(output=output, tokens=tokens)


def failure(error: Refused) -> dict[str, Any]:
    return {"error": jsontext.printable(str(error)), "error_code": error.code}
