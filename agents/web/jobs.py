"""The jobs: a list, each one's record, and the way back to the workbench."""

from contextlib import suppress
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Substr
from django.http import HttpRequest, HttpResponse
from pydantic_core import ValidationError, from_json

from agents import jsontext
from agents.analysis.experiments.behaviour import Behaviour
from agents.api.http import caller_of
from agents.errors import NotFound
from agents.models import Job
from agents.runtime import execute
from agents.runtime.registry import OPERATIONS, lookup
from agents.store import jobs
from agents.web.kit.examples import examples
from agents.web.kit.paging import page_of
from agents.web.kit.routes import own_agent, own_session, reload_page, route, show, url_of
from agents.web.kit.rows import one_line, telling
from agents.web.kit.slots import PANELS

JOB = "jobs/<job_id>/"

KINDS = {
    "Steps": ["v/ops/agent/step"],
    "Queries": ["v/ops/agent/query"],
    "Compactions": ["v/ops/agent/compact-session", "v/ops/session/compact", "v/ops/session/uncompact"],
    "Chats": ["v/ops/agent/chat", "v/ops/agent/request"],
}
_HEAD = 4000  # Characters of each input and output that the list reads.


@route("jobs/")
def listing(request: HttpRequest) -> HttpResponse:
    found = Job.objects.filter(user=caller_of(request).user)
    agent = own_agent(request, name) if (name := request.GET.get("agent")) else None
    session = own_session(agent, sid) if agent and (sid := request.GET.get("session")) else None
    if agent:
        found = found.filter(agent=agent, **({"session": session} if session else {}))
    if (kind := request.GET.get("kind", "")) in KINDS:
        found = found.filter(op__in=KINDS[kind])
    heads = {f"{key}_head": Substr(key, 1, _HEAD, output_field=TextField()) for key in ("input", "output")}
    light = (
        found.select_related("agent", "session__agent").defer("input", "output", "prompt").annotate(**heads)
    )
    page = page_of(request, light.order_by("-pk"))
    listed = [_described(job) | _gists(job.input_head, job.output_head) for job in page["rows"]]
    context = {"page": page, "jobs": listed, "kinds": KINDS, "kind": kind, "within": session or agent}
    return show(request, "jobs/list.html", context)


@route(JOB)
def record(request: HttpRequest, job_id: str) -> HttpResponse:
    job = jobs.get(caller_of(request).user, job_id)
    return show(request, "jobs/job.html", _described(job) | {"running": job.status in Job.OPEN})


@route(JOB + "cancel/", "POST")
async def cancel(request: HttpRequest, job_id: str) -> HttpResponse:
    await execute.cancel(caller_of(request), job_id)
    return reload_page()


@route(JOB + "code/")
def as_code(request: HttpRequest, job_id: str) -> HttpResponse:
    job = jobs.get(caller_of(request).user, job_id)
    if job.input is None:
        raise NotFound("This job's input was not kept")
    return show(request, "jobs/code.html", examples(request, lookup(job.op), job.input))


def _described(job: Job) -> dict[str, Any]:
    op = OPERATIONS.get(job.op)
    # A job that another user's agent did for this one says nothing of that agent's sessions.
    own = job.agent if job.agent and job.agent.owner_id == job.user_id else None
    place = own and (job.session or own)
    ms = None if job.status in Job.OPEN else job.updated - job.created
    return {"job": job, "op": op, "place": place, "ms": ms, "reopen": place and _reopen(job, place)}


def _reopen(job: Job, place: Any) -> str | None:
    if job.error and job.session_id is None:
        return None
    name = {"v/ops/agent/query": "ask"}.get(job.op, job.op.rpartition("/")[2])
    if job.op.startswith(("v/ops/agent/", "v/ops/session/")) and name in PANELS:
        return url_of(place, panel=None if name == "step" else name, job=job.jid)
    return (
        url_of(place, "compact/made/", job=job.jid)
        if job.op in KINDS["Compactions"] and job.session
        else None
    )


def _gists(given: str | None, output: str | None) -> dict[str, str]:
    return {"asked": telling(_asked(_read(given)) or ""), "answered": one_line(_outcome(_read(output)), 80)}


def _read(head: str | None) -> Any:
    """As much of a value as its first characters hold."""
    with suppress(jsontext.BadJson):
        return jsontext.parse(head or "null")
    with suppress(ValueError):
        return from_json(head or "", allow_partial="trailing-strings")
    return f"More than {_HEAD:,} characters"


def _asked(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    if "assistant" in given:
        return _reply(given["assistant"])
    where = f", at turn {given['at']}" if "at" in given else ""
    with suppress(ValidationError):
        return f"Why it {Behaviour.model_validate(given.get('when'))}{where}"
    if "n" in given:
        return f"{given['n']} {'reply' if given['n'] == 1 else 'replies'}{where}"
    if "prior" in given:
        return f"After earlier steps{where}"
    rest = {key: value for key, value in given.items() if key not in ("agentId", "sessionId")}
    return next((given[key] for key in ("summary", "message", "input") if key in given), rest)


def _reply(reply: Any) -> Any:
    match reply:
        case {"toolCalls": [_, *_] as calls}:
            return ", ".join(str(call.get("name")) for call in calls if isinstance(call, dict))
        case {"content": content}:
            return content
    return reply


def _outcome(output: Any) -> str:
    match output:
        case {"terminal": {"status": status}, "done": _}:
            return f"terminal: {status}"
        case {"done": done, "calls": _}:
            return "ends" if done else "continues"
        case {"archivedTurns": count}:
            return f"folded {count}"
    return "done"
