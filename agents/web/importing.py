"""Getting transcripts in from the pages: dropped files, and the logs of coding agents on this machine."""

import shlex
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.api.http import caller_of
from agents.api.transfer import body_of
from agents.errors import Forbidden, NotFound, Refused
from agents.models import Session
from agents.models.agents import OPERATOR
from agents.runtime import folders, importing
from agents.runtime.address import url_for
from agents.runtime.importing import Imported
from agents.store.threads import db
from agents.web.kit.routes import route, show
from agents.web.kit.slots import Context, fill

_NEWEST = 10
_LISTED = 5  # Sessions of one file.


def _programs(context: Context) -> Context:
    """Whether a folder exists is all that is looked at before the click."""
    offered = folders.PROGRAMS if caller_of(context["request"]).user == OPERATOR else {}
    found = {key: about[0] for key, about in offered.items() if folders.logs_folder(key).is_dir()}
    return {"programs": found, "newest": _NEWEST}


fill("head", "importing/head.html")
fill("nav", "importing/nav.html", order=60)
fill("ways-in", "importing/card.html", _programs, order=10)


@route("import/")
def dialog(request: HttpRequest) -> HttpResponse:
    return show(request, "importing/dialog.html", _programs({"request": request}))


@route("import/", "POST")
async def import_dropped(request: HttpRequest) -> HttpResponse:
    """The body is one file. The answer is its row in the dialog, whether it was imported or refused."""
    name, agent = request.GET.get("name", "the file")[:255], request.GET.get("agent", "").strip() or None
    row = await _row(
        request, name, importing.import_in_turn(caller_of(request), body_of(request), name, agent)
    )
    return show(request, "importing/rows.html", {"rows": [row]})


@route("import/<program>/", "POST")
async def import_newest(request: HttpRequest, program: str) -> HttpResponse:
    if caller_of(request).user != OPERATOR:
        raise Forbidden("Only the operator may read this machine's folders")
    if program not in folders.PROGRAMS:
        raise NotFound(f"Venue knows the folders of {' and '.join(folders.PROGRAMS)}")
    paths = await db(folders.newest_logs, program, _NEWEST)
    rows = [await _row(request, path.name, _import_log(request, path)) for path in paths]
    context: Context = {"rows": rows[::-1], "program": folders.PROGRAMS[program][0]}
    folder = folders.logs_folder(program)
    context |= {"folder": folder, "command": f"venue import --watch {shlex.quote(str(folder))}"}
    return show(request, "importing/newest.html", context)


async def _import_log(request: HttpRequest, path: Path) -> Imported:
    try:
        with path.open("rb") as stream:
            return await importing.import_in_turn(caller_of(request), stream, path.name, None)
    except OSError as error:
        raise Refused(f"{path.name}: {error.strerror}") from None


async def _row(request: HttpRequest, name: str, work: Awaitable[Imported]) -> dict[str, Any]:
    try:
        result = await work
    except Refused as refusal:
        return {"name": name, "error": str(refusal).removeprefix(f"{name}: ")}
    made = result["sessions"]
    agent, ids = made[0]["agentId"], [session["sessionId"] for session in made[:_LISTED]]
    mine = Session.objects.filter(agent__owner=caller_of(request).user, agent__name=agent, sid__in=ids)
    listed: list[Session] = await db(list, mine.select_related("agent").order_by("pk"))
    return {
        **result,
        "name": name,
        "listed": listed,
        "unlisted": len(made) - len(listed),
        "agent_url": url_for(agent),
        "is_new": any(session["added"] for session in made),
    }
