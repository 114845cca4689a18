"""The home page: what to try, recent sessions and the agents."""

from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse

from agents import demo
from agents.api.http import caller_of
from agents.models import Agent, Session
from agents.web.kit.routes import route, show

_RECENT = 12
_AGENTS = 200


@route("")
def home(request: HttpRequest) -> HttpResponse:
    user = caller_of(request).user
    sessions = Session.objects.filter(agent__owner=user, hidden=False).exclude(relation="subagent")
    visible = Q(sessions__hidden=False)
    agents = Agent.objects.filter(owner=user).annotate(
        session_count=Count("sessions", filter=visible), latest=Max("sessions__updated", filter=visible)
    )
    context = {
        "tips": demo.tips(user),
        "sessions": sessions.select_related("agent").order_by("-updated")[:_RECENT],
        "agents": agents.order_by("name")[:_AGENTS],
    }
    return show(request, "home/page.html", context)
