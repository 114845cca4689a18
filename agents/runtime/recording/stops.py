"""Deciding whether a call waits for a person, and what happens when they let it go."""

import base64
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction

from agents import jsontext
from agents.errors import Conflict, Refused
from agents.formats.wire import CODECS
from agents.formats.wire.writing import new_id
from agents.harness.reply import read_reply
from agents.harness.turns import Turn, is_failure, read_arguments, text_of
from agents.models.proxy import Breakpoint, Held
from agents.runtime.recording import recorder, replay, replies
from agents.runtime.recording.recorder import ModelCall
from agents.runtime.recording.replies import Answer
from agents.store import held, sent, tracks


@dataclass(frozen=True)
class Arrival:
    """With none of these, the call goes straight to the provider and back."""

    held: Held | None = None
    reply: Turn | None = None  # From a recording.
    watch: dict[str, Any] | None = None  # The condition of a breakpoint that its response may meet.


def on_arrival(call: ModelCall, retry: bool | None) -> Arrival:
    """On the recorder's thread, like `on_response`. `retry` is None if the client does not say."""
    reading = call.reading
    with tracks.exclusive(call.key):
        if earlier := held.join(call.key, call.digest, attended=retry is not False):
            return Arrival(earlier)
        point = _breakpoint_for(call, bool(retry))
        asked = reading.turns_from(reading.marks.answered)
        replaying = replay.load(call.key) if call.key.replay else None
        if replaying and not replaying.live:
            verdict = replay.decide(replaying, call)
            reason, reply = verdict.stop, verdict.reply
            if (
                reply
                and not reason
                and point
                and _meets(point.when, asked if point.on == "request" else [reply])
            ):
                reason = held.BREAKPOINT
            if reason is None:
                return Arrival(reply=reply)
            # Only a request that is let go reaches the model. A held response goes on as recorded.
            on = "response" if reason in (replay.TOOL, held.BREAKPOINT) else "request"
            return Arrival(_hold(call, on, reason, verdict.detail | {"assistant": reply}))
        if point and point.on == "response":
            return Arrival(watch=point.when)
        return Arrival(
            _hold(call, "request", held.BREAKPOINT, {}) if point and _meets(point.when, asked) else None
        )


def _breakpoint_for(call: ModelCall, retry: bool) -> Breakpoint | None:
    point = held.breakpoint_of(call.key.agent)
    if point and "nth" in point.when and (retry or held.count_call(call.key) != point.when["nth"]):
        return None
    return point


def on_response(call: ModelCall, answer: Answer) -> Held | None:
    turns = replies.read(call.codec, answer, call.secret)
    with tracks.exclusive(call.key):
        point = held.breakpoint_of(call.key.agent)
        if point is None or point.on != "response" or not _meets(point.when, turns):
            return None
        reply = turns[0]["raw"]["whole"]["reply"] if len(turns) > 1 else turns[0]
        body = answer.body
        for text in call.secret:
            body = body.replace(text.encode(), b"[key]")
        response = asdict(answer) | {"body": base64.b64encode(body).decode()}
        response["headers"] = [pair for pair in answer.headers if pair[0] != "set-cookie"]
        return _hold(call, "response", held.BREAKPOINT, {"assistant": reply}, response)


def held_answer(call: Held) -> Answer:
    """The provider's answer that the call holds back."""
    return Answer(**call.response | {"body": base64.b64decode(call.response["body"])})


def _meets(when: dict[str, Any], turns: list[Turn]) -> bool:
    calls = [call for turn in turns for call in turn.get("toolCalls", ())]
    tools = {call["name"] for call in calls} | {turn.get("name") for turn in turns}
    said = [*map(text_of, turns), *(jsontext.as_text(call["arguments"]) for call in calls)]
    return (
        ("tool" not in when or when["tool"] in tools)
        and ("text" not in when or any(when["text"].casefold() in text.casefold() for text in said))
        and (not when.get("error") or any(map(_failed, turns)))
    )


def _failed(turn: Turn) -> bool:
    return turn.get("isError") or (turn["role"] == "tool" and is_failure(read_arguments(text_of(turn))))


def _hold(call: ModelCall, on: str, reason: str, detail: dict[str, Any], response: Any = None) -> Held:
    track = recorder.show(call, always=True)
    assert track is not None
    session = track.session
    return held.put(
        call.key,
        session=session,
        on=on,
        reason=reason,
        digest=call.digest,
        sent=sent.keep(session, session.size, call.codec.name, call.body),
        detail={name: value for name, value in detail.items() if value is not None},
        response=response,
    )


def release(call: Held, assistant: Any, request: dict[str, Any] | None) -> None:
    if assistant is not None and request is not None:
        raise Refused(
            "Give assistant or request, not both: a written reply needs no request", field="request"
        )
    if request is not None:
        _check_edit(call, request)
    reply = None if assistant is None else _with_call_ids(assistant)
    with transaction.atomic():
        outcome: dict[str, Any] = {"assistant": reply, "request": request, "source": replies.WRITTEN}
        if call.on == "request" and call.reason != held.BREAKPOINT and replay.released(call, reply):
            outcome |= {"assistant": call.detail["assistant"], "source": replies.REPLAYED}
        if not held.release(call, outcome):
            raise Conflict("That call has already been released", field="id")


def _check_edit(call: Held, request: dict[str, Any]) -> None:
    if call.on != "request":
        raise Refused(
            "This call is held at its response, so its request can no longer change", field="request"
        )
    original = sent.request_by_id(call.session, call.sent)
    assert original is not None
    try:
        CODECS[original.format].read_request(request)
    except Refused as refusal:
        raise Refused(f"request: {refusal}", field="request") from None
    if bool(request.get("stream")) != bool(jsontext.loads(original.body).get("stream")):
        raise Refused("request.stream must stay as it was: the client is waiting for that", field="request")


def _with_call_ids(given: Any) -> Turn:
    """A step numbers its calls from 0 each time, but a provider refuses an id that comes twice."""
    reply = read_reply(given)
    for call in reply.get("toolCalls", ()):
        if call["id"].startswith("step-"):
            call["id"] = new_id("call_")
    return reply
