"""Sending on a request that follows a response which Venue made up."""

from agents import jsontext
from agents.errors import Refused
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn
from agents.runtime.recording import placing, replies
from agents.runtime.recording.recorder import ModelCall
from agents.store import notes, tracks


def may_be_needed(call: ModelCall) -> bool:
    """Far quicker than reading the request."""
    try:
        return replies.MADE_UP.encode() in (call.edited or call.body)
    except Refused:
        return False


def spelled_out(call: ModelCall) -> bytes | None:
    """The body with the whole conversation in place of an id that the provider would not know."""
    body = jsontext.loads(call.edited or call.body)
    previous = str(body.pop("previous_response_id", ""))
    earlier = tracks.before_response(call.key, previous) if previous.startswith(replies.MADE_UP) else None
    if earlier is None:
        return None
    opening: list[Turn] = []
    with tracks.exclusive(call.key):
        track = placing.find(call.key, call.name, call.reading).track
        if track and not body.get("instructions") and (system := notes.get(track.session, "system")):
            opening = [{"role": "system", "content": system}]
    given = body.get("input") or []
    turns = [*earlier[1].entries(), *call.codec.read_messages(given if isinstance(given, list) else [given])]
    written = call.codec.write_request(ModelRequest(turns, settings={"model": body.get("model")})).body
    return jsontext.encode(body | {"input": [*opening, *written["input"]]})
