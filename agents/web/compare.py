"""Two sessions side by side, and choosing the other one."""

from django.http import HttpRequest, HttpResponse

from agents.models import Agent, Session
from agents.ops.shapes import present
from agents.runtime.address import url_for
from agents.store.threads import db
from agents.web.kit import fields
from agents.web.kit.routes import SESSION, ref_of, route, run, show, url_of
from agents.web.kit.slots import fill

_ROWS = 40

fill("session-menu", "compare/menu.html", order=10)


@route(SESSION + "compare/")
async def compare(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    other = present(otherSessionId=request.GET.get("other"), otherAgentId=request.GET.get("agent"))
    start = present(start=fields.number(request.GET, "start"))
    found = await run(request, "session/compare", **ref_of(agent, session), **other, **start, limit=_ROWS)
    left, right = found["left"], found["right"]

    def at(row: int) -> str:
        return url_of(session, "compare/", agent=left["agentId"], other=left["sessionId"], start=max(row, 0))

    end = found["start"] + len(found["rows"])
    for side in (left, right):
        side["url"] = url_for(side["agentId"], side["sessionId"])
    context = {
        "agent": agent,
        "session": session,
        "found": found,
        "sides": (left, right),
        "swapped": url_for(
            left["agentId"], left["sessionId"], "compare/", agent=agent.name, other=session.sid
        ),
        "earlier": found["start"] > 0 and at(found["start"] - _ROWS),
        "later": end < found["total"] and at(end),
        "rest": found["total"] - end,
        "jumps": {
            key: at(found[key] - 2) for key in ("previousDifference", "nextDifference") if key in found
        },
    }
    return await db(show, request, "compare/page.html", context)


@route(SESSION + "compare/with/")
async def choose(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    """The agent's own sessions, or with a title to look for, any agent's."""
    title = request.GET.get("title", "").strip()[:200]
    listed = await run(
        request, "session/list", **({"title": title} if title else {"agentId": agent.name}), limit=13
    )
    others = [
        each | {"url": url_of(session, "compare/", agent=each["agentId"], other=each["sessionId"])}
        for each in listed["sessions"]
        if each["sessionId"] != session.sid
    ]
    template = "compare/choices.html" if "title" in request.GET else "compare/choose.html"
    return show(request, template, {"base": url_of(session), "others": others})
