"""A session's findings: in brief above its outline, and in full in a panel."""

from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.models import Agent, Session
from agents.runtime.address import url_for
from agents.web.kit.routes import SESSION, go, ref_of, route, run, show
from agents.web.kit.slots import Place, fill, panel

PROVIDERS = {"openai-chat": "OpenAI Chat", "openai-responses": "OpenAI Responses", "anthropic": "Anthropic"}

_TITLES = {
    "failure-run": "Failures in a row",
    "summary-drops": "Summary drops details",
    "missing-result": "Call with no result",
    "stray-result": "Result with no call",
    "call-id": "Unusable call id",
    "arguments": "Unreadable arguments",
    "role": "Unknown role",
    "first-role": "No opening user turn",
}

fill("outline-head", "findings/lazy.html")
fill("session-menu", "findings/menu.html", order=5)


@route(SESSION + "findings/")
async def brief(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    return show(request, "findings/brief.html", await _found(request, agent, session))


@panel("findings", "Findings", "findings/panel.html", order=38, listed=False)
async def draw(place: Place) -> dict[str, Any]:
    chosen = {key: place.query[key] for key in ("provider", "rule") if place.query.get(key)}
    return await _found(place.request, place.agent, place.session, **chosen) | {
        "providers": PROVIDERS,
        **chosen,
    }


@route(SESSION + "repair/", "POST")
async def repair(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    made = await run(
        request, "session/repair", **ref_of(agent, session), provider=request.POST.get("provider")
    )
    return go(request, url_for(agent.name, made["sessionId"], "compare/"))


async def _found(
    request: HttpRequest, agent: Agent, session: Session | None, **chosen: Any
) -> dict[str, Any]:
    found = await run(request, "session/findings", **ref_of(agent, session), **chosen)
    rules = [
        {
            "name": rule,
            "title": _TITLES.get(rule, rule.replace("-", " ").capitalize()),
            "count": found["counts"][rule],
            "findings": (findings := list(each)),
            "source": findings[0].get("source"),
        }
        for rule, each in groupby(found["findings"], lambda finding: finding["rule"])
    ]
    return {
        "rules": rules,
        "total": sum(found["counts"].values()),
        "refused": sum(rule["count"] for rule in rules if rule["source"]),
        "provider": found["provider"],
        "provider_name": PROVIDERS[found["provider"]],
    }
