"""Running any operation by its path, and reading and cancelling jobs."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router
from pydantic import ConfigDict

from agents import jsontext
from agents.api.http import caller_of, error_response, json_response, key_of, read_json
from agents.api.operations import json_body
from agents.errors import NotFound, Refused
from agents.harness.validation import validated
from agents.models import Job
from agents.runtime import execute
from agents.runtime.records import job_record
from agents.runtime.registry import Input, lookup
from agents.store import jobs
from agents.store.threads import db

router = Router(tags=["Jobs"])

LONGEST_WAIT_MS = 120_000


class Invocation(Input):
    model_config = ConfigDict(extra="ignore")

    operation: str
    input: Any = None
    wait: Any = None


def _body(**more: Any) -> dict[str, Any]:
    properties = {"operation": {"type": "string", "examples": ["v/ops/agent/list"]}, "input": {}, **more}
    return {"requestBody": json_body({"type": "object", "properties": properties, "required": ["operation"]})}


@router.post("/run", summary="Run an operation and return its output", openapi_extra=_body())
async def run(request: HttpRequest) -> HttpResponse:
    asked = validated(Invocation.model_validate, read_json(request))
    return json_response(
        await execute.run(caller_of(request), asked.operation, asked.input, key=key_of(request))
    )


@router.post(
    "/invoke",
    summary="Start an operation as a job",
    openapi_extra=_body(wait={"type": ["boolean", "integer"]}),
)
async def invoke(request: HttpRequest, wait: str | None = None) -> HttpResponse:
    """`wait` is `true` or milliseconds, up to 120000. The status is 200 if the job completes in that time."""
    asked = validated(Invocation.model_validate, read_json(request))
    wait_ms = _wait_ms(asked.wait if wait is None else wait)
    started = await execute.start(caller_of(request), asked.operation, asked.input, key=key_of(request))
    if wait_ms:
        await started.ended(wait_ms / 1000)
    record = await db(lambda: job_record(jobs.get(started.job.user_id, started.job.jid)))
    if "output" in record and started.task.done() and not lookup(asked.operation).job:
        record["output"] = await started.result()  # The job's own copy hides a new proxy key.
    response = json_response(record, 200 if wait_ms and record["status"] == Job.Status.COMPLETE else 201)
    response["Location"] = f"/api/v1/jobs/{record['id']}"
    return response


@router.get("/jobs", summary="List your jobs' ids, the newest first")
async def list_jobs(
    request: HttpRequest,
    offset: Annotated[int, Field(ge=0, le=2**31)] = 0,
    limit: Annotated[int, Field(ge=1, le=1000)] = 100,
) -> HttpResponse:
    mine = Job.objects.filter(user=caller_of(request).user).order_by("-pk")
    items = await db(list, mine.values_list("jid", flat=True)[offset : offset + limit])
    return json_response({"items": items, "total": await db(mine.count), "offset": offset, "limit": limit})


@router.get("/jobs/{job_id}", summary="Read a job")
async def read_job(request: HttpRequest, job_id: str) -> HttpResponse:
    try:
        return json_response(await db(lambda: job_record(jobs.get(caller_of(request).user, job_id))))
    except NotFound as error:
        return error_response(error, 404)


@router.put("/jobs/{job_id}/cancel", summary="Cancel a job")
async def cancel_job(request: HttpRequest, job_id: str) -> HttpResponse:
    try:
        await execute.cancel(caller_of(request), job_id)
    except NotFound as error:
        return error_response(error, 404)
    return await read_job(request, job_id)


def _wait_ms(wait: Any) -> int:
    text = jsontext.as_text(False if wait is None else wait).lower()
    if text in ("true", "false"):
        return LONGEST_WAIT_MS if text == "true" else 0
    if text.isascii() and text.isdigit():
        return int(min(float(text), LONGEST_WAIT_MS))
    raise Refused("wait must be true, false or a number of milliseconds", field="wait")
