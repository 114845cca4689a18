"""The Compact dialog."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.errors import Refused
from agents.models import Agent, Session
from agents.store import entries
from agents.store.history import history_of, visible
from agents.store.threads import db
from agents.web.kit import fields
from agents.web.kit.models import model_here
from agents.web.kit.routes import SESSION, go, ref_of, route, run, show, url_of


@route(SESSION + "compact/")
async def dialog(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    context: dict[str, Any] = {
        "agent": agent,
        "session": session,
        "base": url_of(session),
        "model": await model_here(agent, session),
        "recorded": agent.settings.is_recorded,
        "foldable": len(await db(visible, session)) - bool(session.records),
    }
    return await db(show, request, "compact/dialog.html", context)


@route(SESSION + "compact/draft/", "POST")
async def draft(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    summary = await run(request, "agent/summarise", **ref_of(agent, session))
    return show(request, "fill.html", {"name": "summary", "text": jsontext.as_text(summary["response"])})


@route(SESSION + "compact/", "POST")
async def compact(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    if not (summary := request.POST.get("summary", "")).strip():
        raise Refused("Write the summary that will stand in for these turns.", field="summary")
    given = {**ref_of(agent, session), "summary": summary}
    if keep := fields.number(request.POST, "keep"):
        done = await run(request, "session/compact", **given, keep=keep)
    else:
        done = await run(request, "agent/compact-session", **given)
    if not done["compacted"]:
        raise Refused("No turn is left to fold, so nothing was changed.")
    return go(request, url_of(session))


@route(SESSION + "compact/made/")
def made_by(request: HttpRequest, session: Session) -> HttpResponse:
    """Goes to the record that a job made, or to the session if it has been undone."""
    records = entries.previews(history_of(session), session.records[-100:])
    made = (record.index for record in records if record.turn.get("jobId") == request.GET.get("job"))
    return go(request, url_of(session, turn=next(made, None)))
