"""The session page, and the inspector that it shares with the agent's page."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.errors import NotFound, Refused
from agents.models import Agent, Session
from agents.runtime import served
from agents.runtime.address import url_for
from agents.store import events
from agents.store.threads import db
from agents.web import transcript
from agents.web.kit import fields, stream
from agents.web.kit.routes import (
    AGENT,
    SESSION,
    called,
    go,
    ref_of,
    reload_page,
    route,
    run,
    show,
    url_of,
)
from agents.web.kit.slots import PANELS, Panel, Place

stream.forward("session", lambda user, agent: [events.sessions_topic(agent.pk)] if agent else [])


@route(SESSION)
async def session_page(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    place = place_of(request, agent, session)
    context = await inspector(place)
    return await db(
        lambda: show(
            request,
            "session/page.html",
            context | transcript.opening(session, place.turn) | transcript.overview(session),
        )
    )


@route(AGENT + "panels/<name>/")
@route(SESSION + "panels/<name>/")
async def panel_part(request: HttpRequest, agent: Agent, session: Session | None, name: str) -> HttpResponse:
    place = place_of(request, agent, session)
    if not (panel := _panels(place).get(name)):
        raise NotFound(f"There is no panel named {name[:60]}")
    return await db(show, request, panel.template, await _drawn(panel, place))


@route(SESSION + "facts/")
def facts(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    return show(
        request, "session/facts.html", {"agent": agent, "session": session} | transcript.overview(session)
    )


@route(SESSION + "rename/")
def rename_form(request: HttpRequest, session: Session) -> HttpResponse:
    return show(request, "session/rename.html", {"session": session})


@route(SESSION + "rename/", "POST")
async def rename(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    await run(request, "agent/rename-session", **ref_of(agent, session), title=request.POST.get("title", ""))
    return reload_page()


@route(SESSION + "delete/")
def delete_form(request: HttpRequest, session: Session) -> HttpResponse:
    return show(request, "session/delete.html", {"session": session})


@route(SESSION + "delete/", "POST")
async def delete(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    await run(request, "agent/delete-session", **ref_of(agent, session))
    return go(request, url_for(agent.name))


def place_of(request: HttpRequest, agent: Agent, session: Session | None) -> Place:
    turn = fields.number(request.GET, "turn")
    in_range = turn is not None and session and turn < session.size
    return Place(request, agent, session, turn if in_range else None)


async def inspector(place: Place) -> dict[str, Any]:
    """The context of session/inspector.html. Only the open panel is drawn; the others load when chosen."""
    panels = _panels(place)
    opened = panels.get(place.query.get("panel", ""), panels["step"])
    context = _common(place) | {"panels": list(panels.values()), "opened": opened}
    if any(tool.operation.removeprefix("/").startswith(served.PREFIX) for tool in place.agent.settings.tools):
        return context  # A tool server may be slow to start, so the page comes first and fetches the panel.
    try:
        body = await db(show, place.request, opened.template, await _drawn(opened, place))
    except Refused as refusal:  # The rest of the page is still worth showing.
        body = show(place.request, "session/refused.html", {"message": str(refusal), "panel": opened})
    return context | {"panel": body.text}


def _panels(place: Place) -> dict[str, Panel]:
    ordered = sorted(PANELS.values(), key=lambda panel: panel.order)
    return {panel.name: panel for panel in ordered if place.session or not panel.needs_session}


async def _drawn(panel: Panel, place: Place) -> dict[str, Any]:
    return {**_common(place), **await called(panel.draw, place)}


def _common(place: Place) -> dict[str, Any]:
    base = url_of(place.session or place.agent)
    return {"agent": place.agent, "session": place.session, "base": base, "index": place.turn}
