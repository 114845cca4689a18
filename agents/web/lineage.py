"""What stands above a transcript: where the session came from, and the setup that it was recorded with."""

from django.http import HttpRequest, HttpResponse

from agents.models import Agent, Session
from agents.runtime.stage import set_stage
from agents.web.kit import fields
from agents.web.kit.paging import page_of
from agents.web.kit.routes import SESSION, route, show
from agents.web.kit.slots import Context, fill


def _parent(page: Context) -> Context | None:
    session = page["session"]
    return {} if session.parent_id and session.relation != "fork" else None


def _children(page: Context) -> Context | None:
    count = page["session"].children.filter(hidden=False).count()
    return {"count": count} if count else None


fill("session-notices", "session/parent.html", _parent, order=10)
fill("session-actions", "session/related.html", _children, order=10)


@route(SESSION + "related/")
def related(request: HttpRequest, session: Session) -> HttpResponse:
    children = session.children.filter(hidden=False).select_related("agent").order_by("parent_index", "pk")
    return show(request, "session/children.html", {"page": page_of(request, children), "session": session})


@route(SESSION + "setup/")
async def setup(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    profile = (await set_stage(agent, session, fields.number(request.GET, "at"), with_turns=False)).profile
    context = {
        "system": profile.config.system_prompt or profile.system,
        "tools": [tool.definition for tool in profile.tools],
        "profile": profile,
        "recorded": profile.config.is_recorded,
    }
    return show(request, "session/setup.html", context)
