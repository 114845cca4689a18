"""The dialog that saves a step or a sample as a check."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from agents import jsontext
from agents.api.http import caller_of
from agents.errors import NotFound, Refused
from agents.models import Agent, Job
from agents.ops.shapes import present
from agents.store import jobs
from agents.store.threads import db
from agents.web.kit import fields, findings, steps
from agents.web.kit.markup import coloured
from agents.web.kit.routes import AGENT, route, run, show
from agents.web.kit.slots import fill

_PREVIEWED = 12_000

fill("result-actions", "checks/action.html", order=70)


@route(AGENT + "checks/<job_id>/")
def dialog(request: HttpRequest, agent: Agent, job_id: str) -> HttpResponse:
    job = _job(request, agent, job_id)
    context = {"agent": agent, "job": job, "recorded": agent.settings.is_recorded}
    if job.op != steps.STEP:
        context |= {"form": _usual_rate(job, request), "variant": fields.number(request.GET, "variant")}
    return show(request, "checks/dialog.html", context)


@route(AGENT + "checks/<job_id>/preview/")
async def preview(request: HttpRequest, agent: Agent, job_id: str) -> HttpResponse:
    context: dict[str, Any] = {"agent": agent, "job_id": job_id, "query": request.GET.urlencode()}
    try:
        saved = await _saved(request, agent, job_id)
    except Refused as refusal:
        context |= {"problem": str(refusal), "wants_command": refusal.field == "command"}
    else:
        text = saved["check"]["text"]
        context |= {
            "saved": saved,
            "html": coloured(text[:_PREVIEWED], "yaml"),
            "cut": len(text) > _PREVIEWED,
        }
    return show(request, "checks/preview.html", context)


@route(AGENT + "checks/<job_id>/files/<which>/")
async def download(request: HttpRequest, agent: Agent, job_id: str, which: str) -> HttpResponse:
    if which not in ("check", "agent") or not (file := (await _saved(request, agent, job_id)).get(which)):
        raise NotFound("This check has no such file")
    name = jsontext.printable(" ".join(file["path"].rpartition("/")[2].split()))
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(file["text"], "application/octet-stream", headers=headers)


def _job(request: HttpRequest, agent: Agent, job_id: str) -> Job:
    job = jobs.get(caller_of(request).user, job_id)
    if job.op not in (steps.STEP, "v/ops/session/sample") or job.agent_id != agent.pk or job.output is None:
        raise NotFound(f"Job {job.jid} is no finished step or sample of {agent.name}")
    return job


async def _saved(request: HttpRequest, agent: Agent, job_id: str) -> Any:
    form, job = request.GET, await db(_job, request, agent, job_id)
    given = present(**{key: form.get(key, "").strip() or None for key in ("name", "agentFile", "command")})
    if job.op != steps.STEP:
        counts = {key: fields.number(form, key) for key in ("atLeast", "of")}
        given |= {"rate": {"when": findings.read_behaviour(form), **counts}}
        given |= {"config": findings.config_of(job, form)}
    return await run(request, "session/save-check", agentId=agent.name, jobId=job.jid, **given)


def _usual_rate(job: Job, request: HttpRequest) -> dict[str, Any]:
    """That this variant keeps from what the unchanged agent did; or else that it goes on as it does."""
    variants = job.output["variants"]
    groups = findings.chosen(variants, request.GET, "variant")["groups"]
    called = [tool for group in groups for tool in group["tools"]]
    stopped = [tool for group in variants[0]["groups"] for tool in group["tools"] if tool not in called]
    when: dict[str, Any] = {"text": ""}
    if stopped or called:
        when = {"not": {"tool": stopped[0]}} if stopped else {"tool": called[0]}
    return findings.behaviour_form(when) | {"atLeast": 9, "of": 10}
