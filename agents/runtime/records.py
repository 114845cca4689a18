"""A job as its caller reads it."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from agents.harness.turns import Tokens
from agents.models import Job
from agents.runtime import prompts
from agents.runtime.registry import OPERATIONS


class JobRecord(TypedDict):
    id: str
    op: str
    name: str
    status: str
    caller: str
    input: Any
    created: int
    updated: int
    output: NotRequired[Any]
    progress: NotRequired[Any]  # The output so far, of a job that has not completed.
    error: NotRequired[str]
    errorCode: NotRequired[str]
    tokens: NotRequired[Tokens]


def job_record(job: Job) -> JobRecord:
    """Reads the store, to rebuild any prompt in the output."""
    record: JobRecord = {
        "id": job.jid,
        "op": job.op,
        "name": OPERATIONS[job.op].title if job.op in OPERATIONS else job.op,
        "status": job.status,
        "caller": job.caller,
        "input": job.input,
        "created": job.created,
        "updated": job.updated,
    }
    if job.error:
        record["error"] = job.error
    elif job.status == Job.Status.COMPLETE:
        record["output"] = prompts.with_prompt(job.output, job.prompt, job.session)
    if job.status != Job.Status.COMPLETE and job.output is not None:
        record["progress"] = job.output
    if job.error_code:
        record["errorCode"] = job.error_code
    if job.tokens:
        record["tokens"] = job.tokens
    return record
