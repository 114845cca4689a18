"""The tools that run or store something. Those that may take long are jobs."""

from typing import Literal, get_args

from pydantic import Field

from agents import jsontext
from agents.api.debug.tool import Asked, Json, Tool, text
from agents.config import WireFormat
from agents.errors import Refused
from agents.harness.validation import validated
from agents.models import Job
from agents.ops.keep import finished_step, following
from agents.runtime import execute
from agents.runtime.registry import Input
from agents.store import jobs
from agents.store.threads import db

_PATIENCE_S = 30
_WAIT = {"waitSeconds": {"type": "integer", "minimum": 0, "maximum": _PATIENCE_S, "default": _PATIENCE_S}}
_PIECE = 3000  # Characters of a job's output. Escaped twice over, they still fit.


class _Waiting(Input):
    wait_seconds: int = Field(_PATIENCE_S, ge=0, le=_PATIENCE_S)


class _JobInput(_Waiting):
    job_id: str
    cancel: bool = False
    offset: int | None = Field(None, ge=0)


class _PieceInput(Input):
    file: Literal["check", "agent"] = "check"
    offset: int = Field(0, ge=0)


async def import_(asked: Asked, given: Json) -> Json:
    if ("path" in given) == ("content" in given):
        raise Refused("Give either path or content")
    if "path" in given:
        return await as_job(asked, "session/import-file", given)
    return _imported(asked, await asked.run("session/import", given))


async def step(asked: Asked, given: Json) -> Json:
    given = dict(given)
    if (after := given.pop("after", None)) is not None:
        earlier = await db(finished_step, asked.caller.user, str(after), "after")
        place = {key: earlier.input[key] for key in ("agentId", "sessionId") if key in earlier.input}
        given = place | await db(following, earlier) | given
    return await as_job(asked, "agent/step", given)


async def fork(asked: Asked, given: Json) -> Json:
    op = (
        "session/keep-step"
        if "jobId" in given
        else "session/repair"
        if "provider" in given
        else "session/fork"
    )
    if "jobId" in given:
        given = {key: value for key, value in given.items() if key != "sessionId"}
    made = await asked.run(op, given)
    return made | {"url": asked.url(made)}


async def explain(asked: Asked, given: Json) -> Json:
    return await as_job(asked, "session/explain", given)


async def save_check(asked: Asked, given: Json) -> Json:
    args = validated(
        _PieceInput.model_validate, {key: given[key] for key in ("file", "offset") if key in given}
    )
    saved = await asked.run(
        "session/save-check", {k: v for k, v in given.items() if k not in ("file", "offset")}
    )
    if args.file not in saved:
        raise Refused("A check of a command has no agent file")
    whole, end = saved[args.file]["text"], args.offset + _PIECE
    piece = {"path": saved[args.file]["path"], "text": whole[args.offset : end], "verify": saved["verify"]}
    return piece | ({"next": end} if end < len(whole) else {})


async def job(asked: Asked, given: Json) -> Json:
    args = validated(_JobInput.model_validate, given)
    found = await db(jobs.get, asked.caller.user, args.job_id)
    if args.cancel:
        await execute.cancel(asked.caller, found.jid)
    found = await execute.ended(found.jid, args.wait_seconds)
    if args.offset is None:
        return _report(asked, found)
    whole, end = jsontext.dumps(found.output), args.offset + _PIECE
    piece = {"characters": len(whole), "json": whole[args.offset : end]} | (
        {"next": end} if end < len(whole) else {}
    )
    return _state(asked, found) | piece


async def as_job(asked: Asked, op: str, given: Json) -> Json:
    waits = validated(_Waiting.model_validate, {key: given[key] for key in _WAIT if key in given})
    given = {key: value for key, value in given.items() if key not in _WAIT}
    started = await execute.start(asked.caller, f"v/ops/{op}", given)
    await started.ended(waits.wait_seconds)
    if started.task.done():
        await started.result()  # A refusal is the tool's error.
    return _report(asked, await db(jobs.get, asked.caller.user, started.job.jid))


def _state(asked: Asked, job: Job) -> Json:
    return {"jobId": job.jid, "status": job.status, "url": f"{asked.site}/jobs/{job.jid}/"}


def _report(asked: Asked, job: Job) -> Json:
    state = _state(asked, job)
    if job.error:
        return state | {"error": job.error}
    if job.status != Job.Status.COMPLETE:
        return state | {"note": "It is still running. Call `job` to wait for it, or to cancel it."}
    if job.op == "v/ops/agent/step":
        return state | _stepped(job)
    if job.op == "v/ops/session/import-file":
        return state | _imported(asked, job.output)
    return state | {"output": job.output}


def _stepped(job: Job) -> Json:
    """What is new. The next prompt is the old one and these calls, so its size stands for it."""
    shown = {key: value for key, value in job.output.items() if key not in ("assistant", "turns")}
    if job.prompt:
        messages = len(job.prompt["before"]) + job.prompt["history"]["count"] + len(job.prompt["after"])
        shown["nextPrompt"] = {"messages": messages, "bytes": job.prompt["facts"]["budget"]["used"]}
    return shown


def _imported(asked: Asked, imported: Json) -> Json:
    sessions = imported["sessions"]
    return imported | {
        "sessionCount": len(sessions),
        "url": asked.url(sessions[0]) if sessions else asked.site,
    }


TOOLS = [
    Tool(
        "import",
        "Import a transcript",
        "Import a log of Claude Code, Codex, OpenAI, Anthropic, LangChain or another known format, by `path`"
        " or as `content`. Importing again adds only what is new.",
        import_,
        "session/import-file",
        extra={"content": text("The file's text, in place of `path`.")},
        required=(),
        read_only=False,
    ),
    Tool(
        "step",
        "Step a reply",
        "Run a reply that you write through the agent's harness, just before index `at`. No model is called"
        " and the session stays as it is. Each call is answered by `results`, by a live tool, which really"
        " runs, or by what was recorded. To chain, pass the `jobId` of this step as the next one's `after`.",
        step,
        "agent/step",
        without=("messages", "pending", "prior", "provider"),
        extra={
            "after": text("An earlier step's jobId. This step goes on from it, in the same session."),
            **_WAIT,
        },
        required=("assistant",),
        read_only=False,
        open_world=True,
        destructive=True,
    ),
    Tool(
        "fork",
        "Fork a session",
        "Make a new session, leaving the source as it is. Give a step's `jobId` to keep that step and those"
        " chained before it; or `at`, `edits` and `append`; or a `provider`, to mend what it would refuse.",
        fork,
        "session/fork",
        without=("tools",),
        extra={
            "jobId": text("The step to keep."),
            "provider": {"type": "string", "enum": list(get_args(WireFormat))},
        },
        required=("agentId",),
        read_only=False,
    ),
    Tool(
        "explain",
        "Explain a reply",
        "Find the turns, tools or paragraphs of the system prompt that make the model do something at index"
        " `at`. It calls the agent's model up to `maxCalls` times, and runs no tool.",
        explain,
        "session/explain",
        extra=_WAIT,
        read_only=False,
        open_world=True,
    ),
    Tool(
        "save_check",
        "Save as check",
        "Turn a step's `jobId`, or the reply recorded at `at`, into a check for `venue verify`. Write `text`"
        " to `path` in the user's repository; if there is a `next`, pass it as `offset` for the rest. A"
        " recorded agent needs `command`. Any other needs its config beside the check: ask with file=agent.",
        save_check,
        "session/save-check",
        without=("message", "messages", "pending", "prior", "task", "results"),
        extra={
            "file": {"type": "string", "enum": ["check", "agent"]},
            "offset": {"type": "integer", "minimum": 0},
        },
    ),
    Tool(
        "job",
        "Read or cancel a job",
        "Wait up to 30 seconds more for a job, or cancel it. With `offset`, from 0, you get its whole output"
        " as JSON text in pieces: use that when a result says `shortened`.",
        job,
        extra={
            "jobId": {"type": "string"},
            "cancel": {"type": "boolean"},
            **_WAIT,
            "offset": {"type": "integer", "minimum": 0},
        },
        required=("jobId",),
        read_only=False,
    ),
]
