"""Reviewing a compaction, before it is made or after, and handing a session over."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.models import Agent, Session
from agents.ops.handoff import handoff_commands
from agents.ops.shapes import present
from agents.store.history import history_of
from agents.store.threads import db
from agents.web.kit import fields
from agents.web.kit.routes import SESSION, go, ref_of, route, run, show, url_of
from agents.web.kit.slots import fill
from agents.web.transcript import TURN

fill("compact", "review/preview.html", order=10)
fill("record-actions", "review/actions.html", order=10)
fill("session-menu", "review/menu.html", order=20)


@route(SESSION + "review/", "POST")
@route(TURN + "review/", "POST")
async def loss(
    request: HttpRequest, agent: Agent, session: Session, index: int | None = None
) -> HttpResponse:
    """What the summary, as typed so far, would keep and lose."""
    summary = request.POST.get("summary", request.POST.get("text", ""))
    given = present(index=index, summary=summary, keep=fields.number(request.POST, "keep"))
    return show(request, "review/loss.html", await _review(request, agent, session, given))


@route(TURN + "review/")
async def past(request: HttpRequest, agent: Agent, session: Session, index: int) -> HttpResponse:
    context = await _review(request, agent, session, {"index": index})
    return show(
        request, "review/dialog.html", context | {"record": await db(history_of(session).entry, index)}
    )


@route(SESSION + "uncompact/", "POST")
async def uncompact(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    await run(request, "session/uncompact", **ref_of(agent, session))
    return go(request, url_of(session))


@route(SESSION + "handoff/")
@route(SESSION + "handoff/form/", "POST")
def handoff_form(request: HttpRequest, session: Session) -> HttpResponse:
    summary = history_of(session).entry(session.records[-1])["summary"] if session.records else ""
    context = {
        "base": url_of(session),
        "summary": request.POST.get("summary") or summary,
        "commands": handoff_commands(session.sid),
    }
    return show(request, "review/handoff.html", context)


@route(SESSION + "handoff/", "POST")
async def handoff(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    given = present(summary=request.POST.get("summary"), keep=fields.number(request.POST, "keep"))
    made = await run(request, "session/handoff", **ref_of(agent, session), **given)
    headers = {"Content-Disposition": f'attachment; filename="{made["filename"]}"'}
    return HttpResponse(made["text"], "text/markdown; charset=utf-8", headers=headers)


async def _review(
    request: HttpRequest, agent: Agent, session: Session, given: dict[str, Any]
) -> dict[str, Any]:
    review = await run(request, "session/compaction", **ref_of(agent, session), **given)
    dropped = sorted((item["text"] for item in review["dropped"]), key=len, reverse=True)
    # The alternatives are plain text, so this cannot backtrack far.
    marks = re.compile(rf"(?<![0-9A-Za-z])({'|'.join(map(re.escape, dropped)) or '(?!)'})(?![0-9A-Za-z])")
    return {
        "base": url_of(session),
        "review": review,
        "earlier": "earlierSummary" in review and marks.split(review["earlierSummary"]["text"]),
        "messages": [(line["index"], marks.split(line["text"])) for line in review["userMessages"]],
        "unlisted": review["userMessageCount"] - len(review["userMessages"]),
        "most": max(review["before"]["tokens"], review["after"]["tokens"], 1),
    }
