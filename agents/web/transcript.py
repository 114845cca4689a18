"""A session's turns, a window at a time."""

import base64
import binascii
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.api.http import json_response
from agents.errors import NotFound
from agents.harness.turns import is_record
from agents.models import Session
from agents.store import batches, entries
from agents.store.history import history_of
from agents.web.kit import fields
from agents.web.kit.composer import draft_of
from agents.web.kit.routes import SESSION, route, show, url_of
from agents.web.kit.rows import BRIEF, WHOLE, Row, Shown, group, is_image

WINDOW = 40
_KEPT = 12
TURN = SESSION + "turns/<int:index>/"


def opening(session: Session, turn: int | None) -> dict[str, Any]:
    """The newest turns, or those around `turn`."""
    if turn is None:
        return _context(session, _before(session, session.size))
    floor = _floor(session, turn + 1)
    start = max(min(turn - WINDOW // 3, session.size - WINDOW), floor)
    return _context(session, _around(session, start, start + WINDOW, floor, later=True))


def overview(session: Session) -> dict[str, Any]:
    """Where a long session's failures and compactions lie, in hundredths of its length."""
    if session.size <= WINDOW:
        return {}
    failures = entries.failure_places(history_of(session), 100) if session.failures else ()
    records = {index * 100 // session.size for index in session.records}
    return {
        "map": [*(("system", x) for x in sorted(records)), *(("bad", x) for x in sorted(failures))],
        "mapped": True,
    }


@route(SESSION + "turns/")
def window(request: HttpRequest, session: Session) -> HttpResponse:
    before, after = (fields.number(request.GET, name) for name in ("before", "from"))
    if before is not None:
        context = _context(session, _before(session, min(before, session.size)))
    elif after is not None:
        context = _context(session, _around(session, after, after + WINDOW, after, later=True))
    else:
        turn = fields.number(request.GET, "turn")
        context = opening(session, None if turn is None or turn >= session.size else turn)
    return show(request, "session/window.html", context)


@route(TURN)
def whole_row(request: HttpRequest, session: Session, index: int) -> HttpResponse:
    """A row with its long values, which a window cuts short."""
    count = len(history_of(session).entry(index).get("toolCalls", ())) + 1
    turns = enumerate(history_of(session)[index : index + count].entries(), index)
    rows = group(Shown(turn, position, room=max(WHOLE // count, BRIEF)) for position, turn in turns)
    return show(request, "turns/rows.html", _context(session, rows[:1]) | {"whole": True})


@route(TURN + "actions/")
def actions(request: HttpRequest, session: Session, index: int) -> HttpResponse:
    history = history_of(session)
    if not (preview := next(entries.previews(history, [index]), None)):
        raise NotFound(f"This session has no turn {index}")
    batch = batches.around(history, index) if preview.turn.get("role") == "tool" else None
    steps = {"asked": batch.start, "following": batch.stop} if batch else {"following": index + 1}
    context = _context(session, []) | {"index": index, "turn": preview.turn} | steps
    return show(request, "session/actions.html", context)


@route(TURN + "raw/")
def raw(request: HttpRequest, session: Session, index: int) -> HttpResponse:
    turn = history_of(session).entry(index)
    if "download" in request.GET:
        return json_response(turn)
    text = jsontext.pretty(turn)
    said = turn.get("summary" if is_record(turn) else "content")
    context = {"index": index, "json": text[:WHOLE], "cut": len(text) > WHOLE, "base": url_of(session)}
    return show(
        request, "session/raw.html", context | {"text": said[:WHOLE] if isinstance(said, str) else ""}
    )


@route(TURN + "reply/")
def reply(request: HttpRequest, session: Session, index: int) -> HttpResponse:
    return show(request, "composer/load.html", {"draft": draft_of(history_of(session).entry(index))})


@route(TURN + "images/<int:number>/")
def image(request: HttpRequest, session: Session, index: int, number: int) -> HttpResponse:
    parts = history_of(session).entry(index).get("parts", [])[number : number + 1]
    if not (parts and is_image(parts[0])):
        raise NotFound(f"Turn {index} has no such image")
    try:
        return HttpResponse(base64.b64decode(parts[0].get("data", "")), parts[0]["mediaType"])
    except (binascii.Error, ValueError):
        raise NotFound("The image's data is damaged") from None


@route(SESSION + "failure/")
def failure(request: HttpRequest, session: Session) -> HttpResponse:
    """The next failed call after `turn`, or with `back` the one before it, going round at the end."""
    history, turn, back = history_of(session), fields.number(request.GET, "turn"), "back" in request.GET
    start = session.size if back else session.context_start
    cut = start if turn is None else turn + (not back)
    sides = [(cut, history[cut:]), (0, history[:cut])]
    for offset, side in reversed(sides) if back else sides:
        if (found := entries.nearest_failure(side, last=back)) is not None:
            return json_response(offset + found)
    return json_response(None)


def _context(session: Session, rows: list[Row]) -> dict[str, Any]:
    for row in rows:
        row.archived = (row.index or 0) < session.context_start
        if kept := row.turn.get("kept", [])[:_KEPT] if row.role == "record" else []:
            previews = entries.previews(history_of(session), kept)
            row.kept = group(Shown(each.turn, each.index) for each in previews)
    return {"agent": session.agent, "session": session, "base": url_of(session), "rows": rows}


def _before(session: Session, end: int) -> list[Row]:
    return _around(session, end - WINDOW, end, _floor(session, end))


def _floor(session: Session, end: int) -> int:
    """Going up, a window stops at a compaction: what lies beyond is its archive."""
    return max((index for index in session.records if index < end), default=0)


def _around(session: Session, start: int, end: int, floor: int, later: bool = False) -> list[Row]:
    """Those turns, and a few more where an edge would part a call from its result.

    The start never goes below `floor`, and the end moves only with `later`.
    """
    history = history_of(session)
    if start > floor and (batch := batches.around(history, start)):
        start = batch.start
    if later and (batch := batches.around(history, end)):
        end = batch.stop
    start = max(start, floor)
    previews = entries.previews(history, range(start, end))
    return group(Shown(each.turn, each.index, each.clipped, BRIEF, each.size) for each in previews)
