"""What came back for a model call, and the turns that record it."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from agents import jsontext
from agents.analysis.recording.tools import addressed
from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import Codec
from agents.formats.wire.events import error_text
from agents.formats.wire.fields import keep
from agents.harness.turns import Turn, text_of

WRITTEN, REPLAYED = "written", "replayed"  # The `source` of a reply that no model gave just now.
MADE_UP = "resp_venue"  # How the id of such a response starts. The provider has never heard of it.


@dataclass
class Answer:
    """A response as far as it got."""

    status: int | None = None  # None if the provider never answered.
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""  # Without any content encoding.
    fault: str | None = None  # Why it stops short.

    @property
    def streamed(self) -> bool:
        return "event-stream" in dict(self.headers).get("content-type", "") or self.body.startswith(_EVENTS)


_EVENTS = (b"event:", b"data:", b":")


def read(codec: Codec, answer: Answer, secret: tuple[str, ...] = ()) -> list[Turn]:
    """The reply's turns. A failure is one turn, marked as an error, with whatever had arrived."""
    turns: list[Turn] = []
    error = answer.fault
    try:
        if answer.status is not None and answer.status >= 300:
            error = f"The provider answered {answer.status}: {error_text(_json_or_text(answer.body))}"
        elif answer.streamed:
            stream = codec.read_stream([answer.body])
            # A client may hang up as soon as it has the last event.
            error = stream.error or (None if stream.finished else error or "The stream ended early")
            turns = [codec.read_response(stream.body())] if error else _whole(codec, stream.body())
        elif answer.status is not None:
            turns, error = _whole(codec, jsontext.parse(answer.body)), None
    except Refused as refusal:
        error = error or f"The response could not be read ({refusal}): {_json_or_text(answer.body[:500])}"
    if error is None:
        return turns
    for text in secret:
        error = error.replace(text, "[key]")
    failed: Turn = {**(turns[0] if turns else {}), "role": "assistant", "isError": True}
    failed["finishReason"] = "partial" if text_of(failed) or "toolCalls" in failed else "error"
    keep(failed, "error", error[:2000])
    return [failed]


def _whole(codec: Codec, body: Any) -> list[Turn]:
    turns = codec.read_output(body)
    if len(turns) > 1:  # The provider ran tools of its own. A replay gives it all back as one reply.
        keep(turns[0], "whole", {"turns": len(turns), "reply": codec.read_response(body)})
    return turns


def _json_or_text(body: bytes) -> Any:
    try:
        return jsontext.parse(body)
    except Refused:
        return body.decode(errors="replace")


def written(codec: Codec, reply: Turn, request: dict[str, Any], setup: Setup) -> Answer:
    """A response in the client's format, streamed if it asked."""
    body = codec.write_response(addressed(reply, setup.tools, codec.name), str(request.get("model", "")))
    if codec.name == "openai-responses":
        body["id"] = MADE_UP + secrets.token_hex(12)
    if request.get("stream"):
        return Answer(200, [("content-type", "text/event-stream")], b"".join(codec.write_events(body)))
    return Answer(200, [("content-type", "application/json")], jsontext.encode(body))


def refusal(codec: Codec, status: int, message: str) -> Answer:
    headers = [("content-type", "application/json"), ("x-should-retry", "false")]
    return Answer(status, headers, jsontext.encode(codec.error_body(status, f"Venue: {message}")))
