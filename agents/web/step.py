"""The Step panel: writing a reply, and what came of it."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.api.http import caller_of
from agents.harness.flavours import LLMAGENT
from agents.harness.frame import open_frame
from agents.harness.palette import CONTROLS, offered
from agents.harness.profile import Tool
from agents.harness.reply import read_reply
from agents.harness.turns import Turn, result_of, text_of
from agents.models import Agent, Job, Session
from agents.ops.keep import following
from agents.ops.step import StepInput, supposed_turns
from agents.runtime import execute
from agents.runtime.stage import set_stage
from agents.store.entries import signature
from agents.store.history import history_of
from agents.store.threads import db
from agents.web.kit import fields, steps
from agents.web.kit.composer import composer, draft_of
from agents.web.kit.markup import ROOM
from agents.web.kit.models import model_of
from agents.web.kit.prompt import prompt_view
from agents.web.kit.routes import AGENT, SESSION, route, run, show, url_of
from agents.web.kit.rows import BRIEF, Line, Shown, rows_of
from agents.web.kit.slots import Place, panel


@panel("step", "Step", "step/panel.html", order=10, needs_session=False)
async def draw(place: Place) -> dict[str, Any]:
    """`job` reopens a step and `after` chains one to it. `at` starts one at that turn, and `typed` then
    names a recorded result to change."""
    start = await db(_start, place)
    given = start["given"]
    prior = given.get("prior") or []
    stage = await set_stage(
        place.agent, place.session, given.get("at"), given.get("config"), with_turns=False
    )
    profile = stage.profile
    tools = offered(profile, open_frame(profile.config.flavour, stage.conversation))
    for name in ("complete_task", "fail_task") if profile.config.flavour is LLMAGENT else ():
        description, parameters = CONTROLS[name]
        tools[name] = Tool({"name": name, "description": description, "parameters": parameters}, "harness")
    return start | {
        "composer": composer(tools.values(), start["reply"], given.get("results") or {}),
        "form": steps.form_of(given),
        "profile": profile,
        "model": model_of(place.agent, place.session, profile),
        "recorded": profile.config.is_recorded,
        "prior": rows_of(prior[-12:], room=BRIEF),
        # Where no one is waiting for a reply, a message comes first.
        "opening": prior[-1]["role"] == "assistant" if prior else not place.session,
    }


@route(AGENT + "step/", "POST")
@route(SESSION + "step/", "POST")
async def step(request: HttpRequest, agent: Agent, session: Session | None) -> HttpResponse:
    given = await db(steps.step_input, request, agent, session)
    started = await execute.start(caller_of(request), steps.STEP, given)
    await started.result()

    def result() -> HttpResponse:
        job = steps.step_job(request, agent, started.job.jid)
        return show(request, "step/result.html", _result(request, agent, session, job))

    return await db(result)


@route(AGENT + "step/draft/", "POST")
@route(SESSION + "step/draft/", "POST")
async def model_draft(request: HttpRequest, agent: Agent, session: Session | None) -> HttpResponse:
    sampled = await run(
        request, "session/sample", **await db(steps.context_input, request, agent, session), n=1
    )
    return show(request, "composer/load.html", {"draft": draft_of(sampled["replies"][0])})


@route(AGENT + "step/current/")
@route(SESSION + "step/current/")
async def current(request: HttpRequest, agent: Agent, session: Session | None) -> HttpResponse:
    """The system prompt or the tools as they stand, as a start for changing them."""
    profile = (await set_stage(agent, session, fields.number(request.GET, "at"), with_turns=False)).profile
    value: Any
    if (key := request.GET.get("key")) == "systemPrompt":
        value = profile.config.system_prompt or profile.system
    elif profile.config.is_recorded:
        recorded = (tool.definition for tool in profile.tools if tool.source == "recorded")
        keys = ("name", "description", "parameters")
        value = {"toolDefinitions": [{k: v for k, v in tool.items() if k in keys} for tool in recorded]}
    else:
        value = {"tools": agent.config.get("tools") or []}
    return show(request, "fill.html", {"name": key, "text": fields.editable(value)})


def _start(place: Place) -> dict[str, Any]:
    request, agent, session = place.request, place.agent, place.session
    if job_id := place.query.get("job"):
        job = steps.step_job(request, agent, job_id)
        supposed_turns(StepInput.model_validate(job.input))  # A failed step may hold turns that are none.
        reply = job.output["assistant"] if job.output else read_reply(job.input["assistant"])
        chain = {"link": f"of-{job.jid}", "back": steps.step_before(job)} if job.input.get("prior") else {}
        return {"given": job.input, "reply": reply, **chain, **_result(request, agent, session, job)}
    if job_id := place.query.get("after"):
        job = steps.step_job(request, agent, job_id)
        given = following(job)
        return {"given": given, "link": f"after-{job.jid}", "back": job, **_recorded_next(session, given)}
    at, typed = (fields.number(place.query, name) for name in ("at", "typed"))
    if at is None or session is None or at >= session.size:
        return {"given": {}, "reply": None}
    given = {"at": at}
    if typed is not None:
        result = history_of(session).entry(typed)
        given["results"] = {result.get("id"): result_of(result)}
    return {"given": given, **_recorded_next(session, given)}


def _recorded_next(session: Session | None, given: dict[str, Any]) -> dict[str, Any]:
    """The recorded reply at this point, for as long as the steps so far have gone as the recording did."""
    if session is None or "at" not in given:
        return {"reply": None}
    stepped = given.get("prior", [])
    recorded = list(history_of(session)[given["at"] : given["at"] + len(stepped) + 1].entries())
    same = len(recorded) > len(stepped) and list(map(_said, recorded[:-1])) == list(map(_said, stepped))
    if same and recorded[-1].get("role") == "assistant":
        return {"reply": recorded[-1], "copied": given["at"] + len(stepped)}
    return {"reply": None}


def _said(turn: Turn) -> Any:
    return turn.get("role"), text_of(turn), [signature(call) for call in turn.get("toolCalls", ())]


def _result(request: HttpRequest, agent: Agent, session: Session | None, job: Job) -> dict[str, Any]:
    context = {"agent": agent, "session": session, "base": url_of(session or agent), "job": job}
    if job.status != Job.Status.COMPLETE:
        return context
    output = job.output
    results = (turn for turn in output["turns"] if turn["role"] == "tool")
    calls = [
        {"report": call, "line": Line(call, Shown(result), ROOM // (len(output["calls"]) // 4 + 1))}
        for call, result in zip(output["calls"], results, strict=False)
    ]
    tabs = ("calls", "turns", "next")
    more = f"/jobs/{job.jid}/prompt/"
    return context | {
        "output": output,
        "calls": calls,
        "failures": sum(bool(call.get("isError")) for call in output["calls"]),
        "turns": rows_of(output["turns"]),
        "prompt": job.prompt and prompt_view(job.prompt, more, new=len(output["turns"])),
        "tab": next((tab for tab in tabs if tab == request.GET.get("tab")), "calls" if calls else "turns"),
    }
