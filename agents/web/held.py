"""Held calls: the banner on every page, and the panel in which one is answered."""

import asyncio
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import demo, jsontext
from agents.analysis.recording.marks import mark
from agents.analysis.recording.tools import callable_tools
from agents.api.http import caller_of
from agents.demo import recording
from agents.errors import Forbidden, NotFound, Refused
from agents.formats.wire import CODECS
from agents.formats.wire.fields import as_list
from agents.harness import reply as replies
from agents.harness.turns import Turn
from agents.harness.world import now_ms
from agents.models import Session
from agents.models.agents import OPERATOR
from agents.models.proxy import Held
from agents.runtime.address import url_for
from agents.runtime.recording import wording
from agents.store import events, held, sent
from agents.store.proxy_keys import owner_topic
from agents.store.threads import db
from agents.web.kit import fields
from agents.web.kit.composer import composer, read_reply
from agents.web.kit.routes import SESSION, go, route, run, show, url_of
from agents.web.kit.slots import Context, Place, fill, panel
from agents.web.kit.stream import forward

_LISTED = 3
_EDITABLE = 400_000  # Bytes of a request. A browser's text box is too slow beyond that.
_START_S = 60

forward("held", lambda user, agent: [owner_topic(user)])
fill("head", "proxy/head.html")
fill("banner", "proxy/banner.html", lambda page: _banner(page["request"]))
fill("tips", "proxy/demo.html", lambda page: {} if _has_demo(page["request"]) else None, order=10)


def _banner(request: HttpRequest) -> Context | None:
    if "caller" not in vars(request)["scope"]:
        return None
    waiting = held.waiting().filter(key__agent__owner=caller_of(request).user)
    calls = [_brief(call) for call in waiting[:_LISTED]]
    return {"held_calls": calls, "more_held": waiting.count() - _LISTED if len(calls) == _LISTED else 0}


def _brief(call: Held) -> Context:
    return {
        "call": call,
        "why": wording.why_held(call),
        "waited": now_ms() - call.created,
        "url": url_for(call.key.agent.name, call.session.sid, panel="held", call=call.id),
    }


@route("held/")
def banner(request: HttpRequest) -> HttpResponse:
    return show(request, "proxy/banner_calls.html", _banner(request) or {})


@route("held/<call>/")
def open_call(request: HttpRequest, call: str) -> HttpResponse:
    mine = held.waiting().filter(key__agent__owner=caller_of(request).user)
    if not call.isalnum() or not (found := mine.filter(id=call).first()):
        raise NotFound("That call is no longer held: it has been released, or its program has gone.")
    return go(request, _brief(found)["url"])


@panel("held", "Held call", "proxy/panel.html", order=5, listed=False)
def draw(place: Place) -> Context:
    assert place.session is not None
    return _panel(place.session, _in_session(place.session, place.query.get("call")))


@route(SESSION + "held/")
def follow(request: HttpRequest, session: Session) -> HttpResponse:
    """Only the status line while the same call is held, which leaves what is being typed alone."""
    call = _in_session(session, shown := request.GET.get("call"))
    if call and call.id == shown:
        return show(request, "proxy/status.html", _brief(call))
    response = show(request, "proxy/panel.html", _panel(session, call))
    response["HX-Retarget"] = "#panel-held"
    return response


def _in_session(session: Session, wanted: str | None) -> Held | None:
    calls = list(held.waiting().filter(session=session)[:100])
    return next((call for call in calls if call.id == wanted), calls[0] if calls else None)


def _panel(session: Session, call: Held | None) -> Context:
    context = {"base": url_of(session), "session": session, "point": held.breakpoint_of(session.agent)}
    if call is None or (request := sent.request_by_id(session, call.sent)) is None:
        return context
    body = jsontext.loads(request.body)
    codec = CODECS[request.format]
    opening = {codec.messages_key: as_list(body.get(codec.messages_key))[:1]}
    tools = callable_tools(codec.read_request(body | opening)[0].tools)
    reply, recorded = call.detail.get("assistant"), call.detail.get("recorded")
    return (
        context
        | _brief(call)
        | {
            "composer": composer(tools, reply),
            "error": reply and reply.get("raw", {}).get("error"),
            "replaying": call.reason != held.BREAKPOINT,
            "recorded_url": recorded
            and url_for(recorded["agentId"], recorded["sessionId"], turn=recorded["index"]),
            "body": jsontext.pretty(body)
            if call.on == "request" and len(request.body) <= _EDITABLE
            else None,
            "size": len(request.body),
        }
    )


@route(SESSION + "held/<call>/", "POST")
async def release(request: HttpRequest, session: Session, call: str) -> HttpResponse:
    how: dict[str, Any] = {}
    if request.POST.get("with") == "reply":
        how = await db(_with_reply, session, call, read_reply(request.POST))
    elif request.POST.get("with") == "request":
        if not isinstance(body := fields.json_value(request.POST, "request"), dict):
            raise Refused("The request must be a JSON object", field="request")
        how["request"] = body
    await run(request, "proxy/release", id=call, **how)
    return await db(lambda: show(request, "proxy/panel.html", _panel(session, _in_session(session, None))))


def _with_reply(session: Session, call_id: str, written: dict[str, Any]) -> dict[str, Any]:
    """A reply that was left as it came is still the model's."""
    if not any(written.values()):
        raise Refused("Write some text or add a call first.", field="content")
    if "content" in written:
        written["content"] = written["content"].replace("\r\n", "\n")
    call = held.waiting().filter(session=session, id=call_id).first() if call_id.isalnum() else None
    offered: Turn = call.detail.get("assistant", {}) if call else {}
    if not call or not offered or offered.get("isError"):
        return {"assistant": written}
    if mark(replies.read_reply(written)) == mark(offered):
        return {"assistant": offered} if call.on == "request" else {}
    # A provider wants its thinking and signatures back with the calls that followed them.
    before = {(made["id"], made["name"]): made for made in offered.get("toolCalls", ())}
    calls = [before.get((made["id"], made["name"]), {}) | made for made in written.get("toolCalls", ())]
    thinking = [part for part in offered.get("parts", ()) if part["type"] == "thinking"]
    return {"assistant": written | {"toolCalls": calls, "parts": thinking or None}}


def _has_demo(request: HttpRequest) -> bool:
    return caller_of(request).user == OPERATOR and bool(demo.tips(OPERATOR))


@route("demo/program/", "POST")
async def start_demo(request: HttpRequest) -> HttpResponse:
    if not await db(_has_demo, request):
        raise Forbidden("The demo's program comes with `venue demo`")
    with events.listening(owner_topic(OPERATOR)) as heard, suppress(TimeoutError):
        agent = await db(recording.start)
        async with asyncio.timeout(_START_S):
            while not (call := await db(held.waiting().filter(key__agent=agent).first)):
                await heard.get()
        return go(request, _brief(call)["url"])
    raise Refused("The demo's program did not reach its breakpoint")
