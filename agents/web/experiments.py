"""The Sample and Why panels, and testing a summary: their forms, estimates and progress."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict

from agents.api.http import caller_of
from agents.errors import NotFound, Refused
from agents.harness.turns import text_of
from agents.models import Agent, Job, Session
from agents.ops.explain import USUAL_CALLS
from agents.ops.summaries import calls_for
from agents.runtime import execute
from agents.runtime.address import url_for
from agents.runtime.stage import set_stage
from agents.store.history import history_of
from agents.store.threads import db
from agents.web.kit import fields, findings, steps
from agents.web.kit.composer import draft_of
from agents.web.kit.models import model_here
from agents.web.kit.routes import SESSION, go, ref_of, route, run, show, url_of
from agents.web.kit.slots import Place, fill, panel

_PATIENCE_S = 0.6  # A run that ends this soon shows its result at once, with no progress first.

fill("turn-actions", "experiments/actions.html", order=40)
fill("compact", "experiments/summary_form.html", order=80)


def _explain_input(form: QueryDict) -> dict[str, Any]:
    limit = fields.number(form, "maxCalls")
    return {"at": fields.number(form, "at"), "when": findings.read_behaviour(form), "maxCalls": limit}


def _sample_input(form: QueryDict) -> dict[str, Any]:
    change = fields.json_value(form, "config") or {}
    if not isinstance(change, dict):
        raise Refused("Write the changes as a JSON object", field="config")
    if system := form.get("systemPrompt", "").strip():
        change["systemPrompt"] = system
    models = [name.strip() for name in form.get("model", "").split(",") if name.strip()]
    others = [change | {"model": name} for name in models] or [change] * bool(change)
    given = {"at": fields.number(form, "at"), "n": fields.number(form, "n")}
    return given | ({"configs": [{}, *others]} if others else {})


def _summary_input(form: QueryDict) -> dict[str, Any]:
    questions = [line.strip() for line in form.get("questions", "").splitlines() if line.strip()]
    return {
        "summary": form.get("summary", ""),
        "questions": questions,
        "keep": fields.number(form, "keep") or 0,
    }


@dataclass(frozen=True)
class Experiment:
    op: str
    read: Callable[[QueryDict], dict[str, Any]]
    size: Callable[[QueryDict], dict[str, Any]]  # The input of session/estimate.
    view: Callable[[Job], dict[str, Any]]


EXPERIMENTS = {
    "explain": Experiment(
        "v/ops/session/explain",
        _explain_input,
        lambda form: {"at": fields.number(form, "at"), "n": fields.number(form, "maxCalls")},
        findings.of_explanation,
    ),
    "sample": Experiment("v/ops/session/sample", _sample_input, _sample_input, findings.of_sample),
    "summary": Experiment(
        "v/ops/session/test-summary",
        _summary_input,
        lambda form: {"n": calls_for(len(_summary_input(form)["questions"]))},
        findings.of_summary_test,
    ),
}


@panel("explain", "Why", "experiments/explain_form.html", order=60, listed=False)
def explain_panel(place: Place) -> dict[str, Any]:
    if reopened := _reopened(place, "explain"):
        given = reopened["job"].input
        form = findings.behaviour_form(given["when"]) | {"maxCalls": given.get("maxCalls", USUAL_CALLS)}
        return reopened | {"at": given["at"], "form": form}
    assert place.session is not None
    at = _at(place)
    reply = history_of(place.session).get(at)
    called = [call["name"] for call in reply.get("toolCalls", ())]
    when = (
        {"tool": called[0]} if called else {"text": " ".join(text_of(reply)[:200].split("\n")[0].split()[:4])}
    )
    return {"at": at, "form": findings.behaviour_form(when) | {"maxCalls": USUAL_CALLS}, "called": called}


@panel("sample", "Sample", "experiments/sample_form.html", order=61, listed=False)
async def sample_panel(place: Place) -> dict[str, Any]:
    """`fix` is an explanation's job, and `cause` the one of its causes to try without."""
    if reopened := await db(_reopened, place, "sample"):
        given = reopened["job"].input
        changes = given.get("configs") or [{}]
        models = ", ".join(change["model"] for change in changes if change.get("model"))
        form = steps.form_of({"config": changes[-1]}) | {"model": models, "n": given["n"]}
        return reopened | {"at": findings.index_of(reopened["job"]), "form": form}
    at, change = _at(place), None
    if job_id := place.query.get("fix"):
        change = (await db(_cause, place.request, place.agent, job_id, place.query))["fix"].get("config")
        profile = (await set_stage(place.agent, place.session, at, with_turns=False)).profile
        change = change or {"systemPrompt": profile.config.system_prompt or profile.system}
    return {"at": at, "form": steps.form_of({"config": change}) | {"n": 10}, "fixing": bool(job_id)}


@route(SESSION + "experiments/<kind>/", "POST")
async def start(request: HttpRequest, agent: Agent, session: Session, kind: str) -> HttpResponse:
    experiment = _named(kind)
    given = ref_of(agent, session) | experiment.read(request.POST)
    started = await execute.start(caller_of(request), experiment.op, given)
    await started.ended(_PATIENCE_S)
    if started.task.done():
        await started.result()
    return await db(_drawn, request, agent, session, kind, started.job.jid, "experiments/result.html")


@route(SESSION + "experiments/<kind>/estimate/", "POST")
async def estimate(request: HttpRequest, agent: Agent, session: Session, kind: str) -> HttpResponse:
    experiment = _named(kind)
    try:
        found = await run(
            request, "session/estimate", **ref_of(agent, session), **experiment.size(request.POST)
        )
    except Refused as refusal:
        found = {"problem": str(refusal), "model": await model_here(agent, session), "agent": agent}
    return show(request, "experiments/estimate.html", {**found, "kind": kind})


@route(SESSION + "experiments/<kind>/<job_id>/")
def progress(request: HttpRequest, agent: Agent, session: Session, kind: str, job_id: str) -> HttpResponse:
    return _drawn(request, agent, session, kind, job_id)


@route(SESSION + "experiments/<kind>/<job_id>/cancel/", "POST")
async def cancel(
    request: HttpRequest, agent: Agent, session: Session, kind: str, job_id: str
) -> HttpResponse:
    job = await db(steps.step_job, request, agent, job_id, _named(kind).op)
    await execute.cancel(caller_of(request), job.jid)
    return await db(_drawn, request, agent, session, kind, job_id)


@route(SESSION + "experiments/explain/<job_id>/fork/", "POST")
async def fork_without(request: HttpRequest, agent: Agent, session: Session, job_id: str) -> HttpResponse:
    cause = await db(_cause, request, agent, job_id, request.GET)
    config = cause["fix"].get("config", {})
    setup = {key: config[name] for name, key in findings.FORKED_SETUP.items() if name in config}
    title = f"{'With' if cause['kind'] == 'archived' else 'Without'} {findings.short(cause)}"
    given = {"at": cause["at"], "edits": cause["fix"]["edits"], "title": title, "leaveOutThinking": True}
    fork = await run(request, "session/fork", **ref_of(agent, session), **given, **setup)
    return go(request, url_for(agent.name, fork["sessionId"], panel="sample"))


@route(SESSION + "experiments/sample/<job_id>/reply/")
def open_reply(request: HttpRequest, agent: Agent, job_id: str) -> HttpResponse:
    job = steps.step_job(request, agent, job_id, EXPERIMENTS["sample"].op)
    reply: Any = findings.chosen((job.output or {}).get("replies", []), request.GET, "reply")
    return show(request, "experiments/reply.html", {"draft": draft_of(reply), "at": findings.index_of(job)})


@route(SESSION + "experiments/sample/<job_id>/apply/", "POST")
async def apply(request: HttpRequest, agent: Agent, job_id: str) -> HttpResponse:
    job = await db(steps.step_job, request, agent, job_id, EXPERIMENTS["sample"].op)
    await run(request, "agent/update", agentId=agent.name, config=findings.config_of(job, request.GET))
    return show(request, "experiments/applied.html", {"agent": agent})


def _named(kind: str) -> Experiment:
    if kind not in EXPERIMENTS:
        raise NotFound("There is no such page")
    return EXPERIMENTS[kind]


def _at(place: Place) -> int:
    size, at = place.session.size if place.session else 0, fields.number(place.query, "at")
    return size if at is None else min(at, size)


def _cause(request: HttpRequest, agent: Agent, job_id: str, query: QueryDict) -> dict[str, Any]:
    job = steps.step_job(request, agent, job_id, EXPERIMENTS["explain"].op)
    return findings.chosen((job.output or {}).get("causes", []), query, "cause") | {"at": job.input["at"]}


def _reopened(place: Place, kind: str) -> dict[str, Any] | None:
    job_id = place.query.get("job")
    return _context(place.request, place.agent, kind, job_id) if job_id else None


def _context(request: HttpRequest, agent: Agent, kind: str, job_id: str) -> dict[str, Any]:
    experiment = _named(kind)
    job = steps.step_job(request, agent, job_id, experiment.op)
    context = {"job": job, "kind": kind, "running": job.status in Job.OPEN, "output": job.output}
    return context | {"body": f"experiments/{kind}.html"} | (experiment.view(job) if job.output else {})


def _drawn(
    request: HttpRequest,
    agent: Agent,
    session: Session,
    kind: str,
    job_id: str,
    template: str = "experiments/progress.html",
) -> HttpResponse:
    context = {"agent": agent, "session": session, "base": url_of(session)}
    return show(request, template, context | _context(request, agent, kind, job_id))
