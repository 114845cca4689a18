"""What an imported session's source did and did not record, and supplying the rest."""

from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.harness.flavours import LLMAGENT
from agents.models import Agent, Note, Session
from agents.store import notes, sessions, supplied
from agents.web.kit.fields import json_value
from agents.web.kit.routes import SESSION, ref_of, reload_page, route, run, show
from agents.web.kit.slots import Context, fill

_PARTS = {"system": "system prompt", "tools": "tool definitions"}
_DONORS = 30


def _notice(context: Context) -> Context | None:
    """One query, which reads no long value."""
    if not context["agent"].settings.is_recorded:
        return None
    wanted = [*_PARTS, notes.INFERRED, notes.SUPPLIED, notes.WARNINGS, notes.CONFIG]
    noted = set(context["session"].notes.filter(key__in=wanted, index=0).values_list("key", flat=True))
    config = context["agent"].settings
    given = {"system": config.system_prompt, "tools": config.tool_definitions}
    missing = [label for part, label in _PARTS.items() if part not in noted and given[part] is None]
    return {"missing": missing, "noted": noted}


fill("session-notices", "source/notice.html", _notice, order=60)
fill("session-menu", "source/menu.html", lambda c: {} if c["agent"].settings.is_recorded else None)


@route(SESSION + "source/")
def about(request: HttpRequest, session: Session) -> HttpResponse:
    facts = {key: notes.get(session, key) for key in (notes.WARNINGS, notes.RAW, notes.SUPPLIED)}
    return show(request, "source/about.html", {"session": session, **facts})


@route(SESSION + "supply/")
def supply_dialog(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    marks = notes.get(session, notes.SUPPLIED) or {}
    parts = supplied.parts_of(notes.setup_at(session, 0))
    given = {part: value for part, value in parts.items() if part in marks}
    settings = {part.partition(".")[2]: value for part, value in given.items() if "." in part}
    context = {
        "session": session,
        "recorded": parts.keys() - given.keys(),
        "is_supplied": bool(marks),
        "system": given.get("system", ""),
        "tools": jsontext.pretty(given["tools"]) if "tools" in given else "",
        "settings": jsontext.pretty(settings) if settings else "",
        "donors": _donors(agent, session),
    }
    return show(request, "source/supply.html", context)


@route(SESSION + "supply/", "POST")
async def supply(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    form = request.POST
    tools = json_value(form, "tools")
    donor_agent, _, donor = form.get("source", "").rpartition("/")
    fields = {
        "system": form.get("system", "").replace("\r\n", "\n") or None,
        # A whole request body, or an MCP server's list, holds them under this key.
        "tools": tools.get("tools", [tools]) if isinstance(tools, dict) else tools,
        "settings": json_value(form, "settings"),
        "source": {"agentId": donor_agent, "sessionId": donor} if donor else None,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    await run(request, "session/supply", **ref_of(agent, session), **given, clear=True)
    return reload_page()


@route(SESSION + "file-config/")
def config_dialog(request: HttpRequest, session: Session) -> HttpResponse:
    # The harness is spelled out, because a config that names none means another than this agent's.
    config = {"operation": LLMAGENT.path, **(notes.get(session, notes.CONFIG) or {})}
    return show(request, "source/config.html", {"session": session, "config": jsontext.pretty(config)})


@route(SESSION + "file-config/", "POST")
async def apply_config(request: HttpRequest, agent: Agent) -> HttpResponse:
    """What is applied is the text that the owner saw, not whatever the file says by now."""
    await run(request, "agent/update", agentId=agent.name, config=json_value(request.POST, "config"))
    return reload_page()


def _donors(agent: Agent, session: Session) -> list[Any]:
    """The owner's newest sessions that have a system prompt or tools, those of the same program first."""
    has_setup = Exists(Note.objects.filter(session=OuterRef("pk"), key__in=_PARTS, index=0))
    newest = sessions.newest(agent.owner_id).filter(has_setup).exclude(pk=session.pk)
    alike = list(newest.filter(program=session.program)[:_DONORS]) if session.program else []
    return list(dict.fromkeys([*alike, *newest[:_DONORS]]))
