"""Connecting a program, its breakpoint, its requests as sent, and the command that replays a session."""

import shlex
from itertools import islice

from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.errors import NotFound
from agents.harness.world import now_ms
from agents.models import Agent, Session
from agents.runtime.recording import attempts, connecting, placing, replay, wording
from agents.store import held, sent
from agents.store.threads import db
from agents.web.kit import fields
from agents.web.kit.routes import AGENT, SESSION, reload_page, route, run, show, url_of
from agents.web.kit.rows import telling
from agents.web.kit.slots import Context, fill

_SHOWN = 60_000  # Bytes of a request.
_LISTED = 20
_DAY_MS = 86_400_000


def _command(*options: str) -> str:
    return shlex.join(["venue", "record", *options, "--", "python", "my_agent.py"])


def _recorded(page: Context) -> Context | None:
    return {} if page["agent"].settings.is_recorded else None


def _status(agent: Agent) -> Context:
    point = held.breakpoint_of(agent)
    return {
        "agent": agent,
        "rule": point and wording.breakpoint(point),
        "troubled": agent.proxy_keys.filter(problem_time__gt=now_ms() - _DAY_MS)
        .order_by("-problem_time")
        .first(),
    }


def _retried(page: Context) -> Context | None:
    if page["session"].program != "proxy":
        return None
    found = page["session"].notes.filter(key__in=(attempts.KEY, placing.ALTERED)).order_by("-index")
    known = list(found.values_list("key", "index")[: _LISTED + 1])
    return {
        "retried": sorted(index for key, index in known if key == attempts.KEY),
        "altered": next((index for key, index in known if key == placing.ALTERED), None),
    }


def _has_request(page: Context) -> Context | None:
    return {} if sent.indexes(page["session"], page["index"], page["index"] + 1) else None


fill("ways-in", "proxy/way_in.html", lambda page: {"command": _command("--agent", "shop")}, order=20)
fill("agent-actions", "proxy/agent_actions.html", _recorded)
fill("agent", "proxy/agent.html", lambda page: None if _recorded(page) is None else _status(page["agent"]))
fill("session-menu", "proxy/menu.html", _recorded)
fill("session-notices", "proxy/notices.html", _retried)
fill("turn-actions", "proxy/request_action.html", _has_request, order=80)


@route(AGENT + "recording/")
def status(request: HttpRequest, agent: Agent) -> HttpResponse:
    return show(request, "proxy/agent_status.html", _status(agent))


@route(AGENT + "record/")
def record_dialog(request: HttpRequest, agent: Agent) -> HttpResponse:
    return show(request, "proxy/record.html", {"agent": agent, "command": _command(f"--agent={agent.name}")})


@route(AGENT + "record/", "POST")
async def connect(request: HttpRequest, agent: Agent) -> HttpResponse:
    key = (await run(request, "proxy/connect", agentId=agent.name))["key"]
    env = connecting.environment(request.build_absolute_uri("/").rstrip("/"), key)
    exports = "\n".join(f"export {name}={shlex.quote(url)}" for name, url in env.items())
    return await db(show, request, "proxy/urls.html", {"exports": exports})


@route(AGENT + "breakpoint/")
def breakpoint_dialog(request: HttpRequest, agent: Agent) -> HttpResponse:
    return show(request, "proxy/breakpoint.html", {"agent": agent, "point": held.breakpoint_of(agent)})


@route(AGENT + "breakpoint/", "POST")
async def set_breakpoint(request: HttpRequest, agent: Agent) -> HttpResponse:
    form = request.POST
    when = {name: form.get(name, "").strip() or None for name in ("tool", "text")}
    more = {"error": "error" in form, "nth": fields.number(form, "nth")}
    await run(request, "proxy/break", agentId=agent.name, on=form.get("on"), when=when | more)
    return reload_page()


@route(SESSION + "replay/")
def replay_dialog(request: HttpRequest, session: Session) -> HttpResponse:
    until, allow = fields.number(request.GET, "until"), request.GET.getlist("allow")
    plan = replay.Replay(replay.companions(session), until)
    tools = replay.tools_ahead(plan)
    options = ["--replay", session.sid, *(["--until", str(until)] if until is not None else [])]
    calls = islice(replay.calls_ahead(plan), _LISTED)
    context = {
        "base": url_of(session),
        "until": until,
        "allow": allow,
        "tools": tools.most_common(50),
        "calls": [(index, call["name"], telling(call["arguments"])) for _, index, call in calls],
        "more": max(tools.total() - _LISTED, 0),
        "command": _command(*options, *(f"--allow={name}" for name in allow if name in tools)),
    }
    return show(request, "proxy/replay.html", context)


@route(SESSION + "attempts/<int:index>/")
def attempts_dialog(request: HttpRequest, session: Session, index: int) -> HttpResponse:
    if not (found := attempts.at(session, min(index, session.size), min(index, session.size) + 1).get(index)):
        raise NotFound("No other attempt was made at that turn")
    return show(request, "proxy/attempts.html", {"base": url_of(session), "index": index, **found})


@route(SESSION + "request/")
def request_as_sent(request: HttpRequest, session: Session) -> HttpResponse:
    index, sent_id = fields.number(request.GET, "index"), fields.number(request.GET, "id")
    found = sent.request_by_id(session, sent_id or 0) if index is None else sent.request_at(session, index)
    if found is None:
        raise NotFound("No request was kept there")
    if "download" in request.GET:
        saved = {"Content-Disposition": 'attachment; filename="request.json"'}
        return HttpResponse(found.body, "application/json", headers=saved)
    whole = len(found.body) <= _SHOWN
    text = (
        jsontext.pretty(jsontext.loads(found.body))
        if whole
        else found.body[-_SHOWN:].decode(errors="replace")
    )
    context = {"format": found.format, "size": len(found.body), "text": text, "whole": whole}
    return show(request, "proxy/request.html", context)
