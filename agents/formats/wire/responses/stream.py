"""Responses streams, and its errors."""

from collections.abc import Iterator

from agents.formats.wire.chat.stream import error_body
from agents.formats.wire.events import Assembler, Pieces, error_text, event
from agents.formats.wire.fields import Json, as_object

__all__ = ["Stream", "error_body", "error_event", "write_events"]

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
# For each kind of call, the events that carry its text and the key that it goes in.
_CALL_TEXT = {
    "function_call": ("response.function_call_arguments", "arguments"),
    "custom_tool_call": ("response.custom_tool_call_input", "input"),
}
_DELTA_KEYS = {f"{name}.delta": key for name, key in _CALL_TEXT.values()} | {
    "response.output_text.delta": "text",
    "response.reasoning_summary_text.delta": "thinking",
    "response.reasoning_text.delta": "thinking",
}


class Stream(Assembler):
    """The last event holds the whole response. The items before it matter when that is missing or empty."""

    def __init__(self) -> None:
        super().__init__()
        self._response: Json = {"object": "response", "status": "in_progress"}
        self._done: list[Json] = []
        self._open: dict[str, Pieces] = {}

    def take(self, payload: Json) -> str:
        kind, item = str(payload.get("type")), as_object(payload.get("item"))
        place = str(payload.get("output_index", payload.get("item_id", item.get("id"))))
        self._response |= as_object(payload.get("response"))
        if kind in _ENDINGS:
            self.finished = True
            if kind == "response.failed":
                self.error = error_text(self._response.get("error") or "The response failed")
        elif kind == "response.output_item.added":
            self._open[place] = Pieces(item)
        elif kind == "response.output_item.done":
            self._open.pop(place, None)
            self._done.append(item)
        elif key := _DELTA_KEYS.get(kind):
            added = self._open.setdefault(place, Pieces()).add(key, payload.get("delta"))
            return added if key == "text" else ""
        return ""

    def body(self) -> Json:
        output = self._response.get("output")
        if self.finished and output and isinstance(output, list):
            return self._response
        return self._response | {"output": [*self._done, *map(_unfinished, self._open.values())]}


def _unfinished(pieces: Pieces) -> Json:
    item = pieces.joined()
    if "text" in item:
        said = {"type": "output_text", "text": item.pop("text"), "annotations": []}
        return item | {"type": "message", "role": "assistant", "content": [said]}
    if "thinking" in item:
        summary = {"type": "summary_text", "text": item.pop("thinking")}
        return item | {"type": "reasoning", "summary": [summary]}
    return item


def write_events(body: Json) -> list[bytes]:
    begun: Json = body | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    payloads: list[Json] = [
        {"type": f"response.{name}", "response": begun} for name in ("created", "in_progress")
    ]
    for index, item in enumerate(body["output"]):
        payloads += [payload | {"output_index": index} for payload in _item_events(item)]
    payloads.append({"type": f"response.{body['status']}", "response": body})
    return [event(payload | {"sequence_number": number}) for number, payload in enumerate(payloads)]


def _item_events(item: Json) -> Iterator[Json]:
    kind, place = str(item.get("type")), {"item_id": item.get("id")}
    if kind == "message":
        yield {"type": "response.output_item.added", "item": item | {"status": "in_progress", "content": []}}
        for index, block in enumerate(item["content"]):
            yield from (payload | place | {"content_index": index} for payload in _text_events(block))
    elif kind in _CALL_TEXT:
        name, key = _CALL_TEXT[kind]
        yield {"type": "response.output_item.added", "item": item | {"status": "in_progress", key: ""}}
        yield {"type": f"{name}.delta", "delta": item[key], **place}
        yield {"type": f"{name}.done", "name": item["name"], key: item[key], **place}
    else:
        yield {"type": "response.output_item.added", "item": item}
    yield {"type": "response.output_item.done", "item": item}


def _text_events(block: Json) -> Iterator[Json]:
    key = "refusal" if block["type"] == "refusal" else "text"
    yield {"type": "response.content_part.added", "part": block | {key: ""}}
    yield {"type": f"response.{block['type']}.delta", "delta": block[key], "logprobs": []}
    yield {"type": f"response.{block['type']}.done", key: block[key], "logprobs": []}
    yield {"type": "response.content_part.done", "part": block}


def error_event(status: int, message: str) -> bytes:
    """The documented event has its fields at the top, but the SDK raises only for an `error` key."""
    body = error_body(status, message)
    return event(body["error"] | body | {"type": "error", "sequence_number": 0})
