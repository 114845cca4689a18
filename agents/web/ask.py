"""The Ask panel: a question that leaves no trace, and the calls that answered it."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.api.http import caller_of
from agents.errors import Refused
from agents.models import Agent, Job, Session
from agents.runtime import execute
from agents.store.threads import db
from agents.web.kit import fields
from agents.web.kit.models import model_here
from agents.web.kit.routes import AGENT, SESSION, ref_of, route, show, url_of
from agents.web.kit.rows import rows_of
from agents.web.kit.slots import Place, panel
from agents.web.kit.steps import step_job
from agents.web.kit.waterfall import waterfall

QUERY = "v/ops/agent/query"

_QUICK_S = 0.25  # An answer that comes sooner is shown at once, with no progress before it.
_HELD_S = 10


@panel("ask", "Ask", "ask/panel.html", order=20, needs_session=False)
async def draw(place: Place) -> dict[str, Any]:
    context: dict[str, Any] = {"model": await model_here(place.agent, place.session)}
    if job_id := place.query.get("job"):
        job = await db(step_job, place.request, place.agent, job_id, QUERY)
        context |= _answer(place.agent, place.session, job) | {
            "message": fields.editable(job.input["message"])
        }
    return context


@route(AGENT + "ask/", "POST")
@route(SESSION + "ask/", "POST")
async def ask(request: HttpRequest, agent: Agent, session: Session | None) -> HttpResponse:
    if not (message := request.POST.get("message", "")).strip():
        raise Refused("Write a question first.", field="message")
    given = {**ref_of(agent, session), "message": fields.text_or_json(message), "includeSteps": True}
    started = await execute.start(caller_of(request), QUERY, given)
    await started.ended(_QUICK_S)
    if started.job.input is None:  # It was refused before it ran.
        await started.result()
    return await db(_shown, request, agent, session, started.job.jid)


@route(AGENT + "ask/<job_id>/")
@route(SESSION + "ask/<job_id>/")
async def answer(request: HttpRequest, agent: Agent, session: Session | None, job_id: str) -> HttpResponse:
    job = await execute.ended((await db(step_job, request, agent, job_id, QUERY)).jid, _HELD_S)
    if job.status in Job.OPEN:
        return HttpResponse(status=204)
    return await db(_shown, request, agent, session, job_id)


@route(AGENT + "ask/<job_id>/", "POST")
@route(SESSION + "ask/<job_id>/", "POST")
async def cancel(request: HttpRequest, agent: Agent, session: Session | None, job_id: str) -> HttpResponse:
    await execute.cancel(caller_of(request), job_id)
    return await db(_shown, request, agent, session, job_id)


def _shown(request: HttpRequest, agent: Agent, session: Session | None, job_id: str) -> HttpResponse:
    return show(request, "ask/result.html", _answer(agent, session, step_job(request, agent, job_id, QUERY)))


def _answer(agent: Agent, session: Session | None, job: Job) -> dict[str, Any]:
    context = {"base": url_of(session or agent), "job": job, "running": job.status in Job.OPEN}
    if job.status != Job.Status.COMPLETE:
        return context
    output = job.output if job.input.get("includeSteps") else {"response": job.output, "steps": []}
    return context | {
        "answer": rows_of([{"role": "assistant", "content": output["response"]}])[0],
        "waterfall": waterfall(output["steps"]),
        "ms": job.updated - job.created,
    }
