"""The home page: what to try, recent sessions and the agents."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse

from agents import demo
from agents.api.http import caller_of
from agents.models import Agent
from agents.store import sessions
from agents.web.kit.models import model_label
from agents.web.kit.paging import page_of
from agents.web.kit.routes import route, show
from agents.web.kit.slots import Context, fill

_RECENT = 10
_CREATE = """venue call v/ops/agent/create '{"agentId": "mine"}'"""

fill("ways-in", "home/create.html", lambda page: {"command": _CREATE}, order=90)


def _tip(page: Context) -> Context | None:
    """The advice that led here stays in view while it is followed."""
    tips = demo.tips(page["agent"].owner_id) if "tip" in page["request"].GET else []
    return next(({"tip": tip} for tip in tips if tip.session == page["session"]), None)


fill("session-notices", "home/tip.html", _tip, order=5)


@route("")
def home(request: HttpRequest) -> HttpResponse:
    user = caller_of(request).user
    counted = Count("sessions", filter=Q(sessions__hidden=False))
    page = page_of(request, Agent.objects.filter(owner=user).annotate(session_count=counted).order_by("name"))
    context = {
        "tips": demo.tips(user),
        "sessions": sessions.newest(user).exclude(relation="subagent")[:_RECENT],
        "agents": [{"agent": agent, "model": model_label(agent)} for agent in page["rows"]],
        "page": page,
    }
    return show(request, "home/page.html", context)
