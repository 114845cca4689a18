"""Waiting for a job that something else will finish: a cycle, perhaps in another process."""

import math
import time
from typing import Any

from agents.errors import Refused
from agents.models import Job
from agents.runtime import prompts
from agents.store import events, jobs
from agents.store.threads import db

_RECHECK_S = 10  # In case the event was lost with a connection.


async def ended(job_id: str, seconds: float = math.inf) -> Job:
    """The job once it has ended, or as it stands when the time is up."""
    deadline = time.monotonic() + seconds
    with events.listening(jobs.topic(job_id)) as heard:
        while True:
            job = await db(Job.objects.defer("input").get, jid=job_id)
            left = deadline - time.monotonic()
            if job.status not in Job.OPEN or left <= 0:
                return job
            await heard.within(min(left, _RECHECK_S))


def output_of(job: Job) -> Any:
    """What the job's operation returned or raised. Reads the store if the output holds a prompt."""
    if job.status == Job.Status.CANCELLED:
        raise Refused(f"Job {job.jid} was cancelled")
    if job.error:
        failure = Refused(job.error, code=job.error_code)
        failure.status = job.error_status or failure.status
        raise failure
    return prompts.with_prompt(job.output, job.prompt, job.session if job.prompt else None)
