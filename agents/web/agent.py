"""An agent's page: its sessions, tools, config and timeline, beside a workbench with no session."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.errors import NotFound
from agents.harness import caps
from agents.harness.frame import open_frame
from agents.harness.palette import offered
from agents.models import Agent
from agents.runtime.stage import set_stage
from agents.store import listing, timeline
from agents.store.threads import db
from agents.web.agent_form import form_context
from agents.web.chat import can_chat
from agents.web.kit.models import model_label
from agents.web.kit.paging import page_of
from agents.web.kit.routes import AGENT, called, go, reload_page, route, run, show
from agents.web.kit.waterfall import waterfall
from agents.web.workbench import inspector, place_of

_SORTS: dict[listing.Sort, str] = {
    "updated": "Latest first",
    "turns": "Most turns",
    "failures": "Most failures",
    "tokens": "Most tokens",
    "title": "By title",
}


def _sessions(request: HttpRequest, agent: Agent) -> dict[str, Any]:
    title, failed = request.GET.get("q", "").strip(), "failed" in request.GET
    sort: listing.Sort = next((key for key in _SORTS if key == request.GET.get("sort")), "updated")
    sessions = listing.narrowed(agent.sessions.filter(hidden=False), title, failed)
    return {
        "page": page_of(request, listing.ordered(sessions, sort, ascending=sort == "title")),
        "sort": sort,
        "sorts": _SORTS,
        "filtered": bool(title) or failed,
        "can_chat": can_chat(agent, None),
    }


async def _tools(request: HttpRequest, agent: Agent) -> dict[str, Any]:
    stage = await set_stage(agent, None)
    profile = stage.profile
    tools = offered(profile, open_frame(profile.config.flavour, stage.conversation)).values()
    return {
        "tools": [tool.definition for tool in tools],
        "unavailable": profile.unavailable,
        "caps": None if profile.config.caps is None else [caps.describe(cap) for cap in profile.config.caps],
    }


def _timeline(request: HttpRequest, agent: Agent) -> dict[str, Any]:
    cycles = timeline.of(agent).select_related("session__agent").defer("detail")
    return {"page": page_of(request, cycles.reverse())}


_VIEWS: dict[str, Callable[[HttpRequest, Agent], Any]] = {
    "sessions": _sessions,
    "tools": _tools,
    "config": form_context,
    "timeline": _timeline,
}


@route(AGENT)
async def page(request: HttpRequest, agent: Agent) -> HttpResponse:
    view = view if (view := request.GET.get("view", "")) in _VIEWS else "sessions"
    context = await inspector(place_of(request, agent, None)) | await called(_VIEWS[view], request, agent)
    context |= {"view": view, "views": _VIEWS, "model_label": model_label(agent)}
    return await db(show, request, "agent/page.html", context)


@route(AGENT + "status/")
def status(request: HttpRequest, agent: Agent) -> HttpResponse:
    return show(request, "agent/status.html", {"agent": agent})


@route(AGENT + "timeline/<int:number>/")
def cycle(request: HttpRequest, agent: Agent, number: int) -> HttpResponse:
    if not (found := timeline.of(agent).filter(pk=number).first()):
        raise NotFound("The timeline has no such entry")
    entry = timeline.entry(found)
    context = {"cycle": found, "entry": entry, "waterfall": waterfall(entry["inferences"])}
    return show(request, "agent/cycle.html", context)


@route(AGENT + "suspend/", "POST")
async def suspend(request: HttpRequest, agent: Agent) -> HttpResponse:
    await run(request, "agent/suspend", agentId=agent.name)
    return reload_page()


@route(AGENT + "resume/", "POST")
async def resume(request: HttpRequest, agent: Agent) -> HttpResponse:
    await run(request, "agent/resume", agentId=agent.name)
    return reload_page()


@route(AGENT + "delete/")
def delete_form(request: HttpRequest, agent: Agent) -> HttpResponse:
    return show(request, "agent/delete.html", {"agent": agent, "count": agent.sessions.count()})


@route(AGENT + "delete/", "POST")
async def delete(request: HttpRequest, agent: Agent) -> HttpResponse:
    await run(request, "agent/delete", agentId=agent.name, remove=True)
    return go(request, "/")
