"""The search page, and the box on every page that leads to it."""

from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.api.http import caller_of
from agents.errors import Refused
from agents.models import Agent
from agents.ops.shapes import present
from agents.runtime.address import url_for
from agents.store.threads import db
from agents.web.kit.routes import is_partial, route, run, show
from agents.web.kit.slots import fill

fill("nav", "search/box.html", lambda page: None if page.get("searching") else {}, order=10)


@route("search/")
async def search(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"searching": True, "form": request.GET}
    given = _read(request)
    if given["query"].strip() or given.keys() & {"tool", "failed"}:
        found = await run(request, "session/search", **given, limit=30)
        context |= {"asked": True, "groups": _grouped(found["hits"])}
        if "next" in found:
            rest = request.GET.copy()
            rest["cursor"] = found["next"]
            context["more"] = f"/search/?{rest.urlencode()}"
    if is_partial(request):
        return show(request, "search/hits.html", context)
    names = (
        Agent.objects.filter(owner=caller_of(request).user).order_by("name").values_list("name", flat=True)
    )
    return await db(show, request, "search/page.html", context | {"agents": names[:500]})


def _read(request: HttpRequest) -> dict[str, Any]:
    form = request.GET
    # `from` names the session on whose page the search began.
    session, _, agent = form.get("from", "").partition("/") if form.get("here") else ("", "", "")
    given: dict[str, Any] = present(
        query=form.get("q", ""),
        agentId=agent or form.get("agent") or None,
        sessionId=session or None,
        tool=form.get("tool", "").strip() or None,
        failed=bool(form.get("failed")) or None,
        since=_midnight(form.get("since"), "since"),
        until=_midnight(form.get("until"), "until", days_later=1),
        cursor=form.get("cursor"),
    )
    return given


def _midnight(day: str | None, name: str, days_later: int = 0) -> int | None:
    try:
        start = day and datetime.strptime(day, "%Y-%m-%d").replace(tzinfo=UTC) + timedelta(days_later)
    except (ValueError, OverflowError):
        raise Refused(f"{name} must be a date, such as 2026-12-31", field=name) from None
    return max(int(start.timestamp()) * 1000, 0) if start else None


def _grouped(hits: list[dict[str, Any]]) -> list[dict[str, Any]]:
    for hit in hits:
        (start, end), text = hit["match"], hit["snippet"]
        hit |= {"before": text[:start], "found": text[start:end], "after": text[end:]}
    by_session = groupby(hits, lambda hit: (hit["agentId"], hit["sessionId"]))
    return [{"url": url_for(*session), "hits": list(each)} for session, each in by_session]
