"""Messages streams, and its errors."""

from collections.abc import Iterator

from agents import jsontext
from agents.formats.wire.events import Assembler, Pieces, event
from agents.formats.wire.fields import Json, as_count, as_list, as_object, others
from agents.harness.turns import read_arguments

_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class Stream(Assembler):
    def __init__(self) -> None:
        super().__init__()
        self._message: Json = {"type": "message", "role": "assistant", "stop_reason": None}
        self._blocks: list[Pieces] = []
        self._open: dict[int, Pieces] = {}

    def take(self, payload: Json) -> str:
        index = as_count(payload.get("index"))
        match payload.get("type"):
            case "message_start":
                self._message |= as_object(payload.get("message"))
            case "content_block_start":
                self._open[index] = Pieces(as_object(payload.get("content_block")))
                self._blocks.append(self._open[index])
            case "content_block_delta" if index in self._open:
                return _take_delta(self._open[index], as_object(payload.get("delta")))
            case "message_delta":
                # These counts are running totals, and one that is left out still stands.
                usage = as_object(self._message.get("usage")) | others(as_object(payload.get("usage")))
                self._message |= as_object(payload.get("delta")) | {"usage": usage}
                self._message |= others(payload, "type", "delta", "usage")
                self.finished = self.finished or bool(self._message["stop_reason"])
            case "message_stop":
                self.finished = True
        return ""

    def body(self) -> Json:
        content = [*as_list(self._message.get("content")), *map(_joined, self._blocks)]
        return self._message | {"content": content}


def _take_delta(block: Pieces, delta: Json) -> str:
    match delta.get("type"):
        case "text_delta":
            return block.add("text", delta.get("text"))
        case "citations_delta":
            block.fields["citations"] = [*as_list(block.fields.get("citations")), delta.get("citation")]
        case "signature_delta":
            block.fields["signature"] = delta.get("signature")
        case _:
            for key, piece in others(delta, "type").items():
                block.add(key, piece)
    return ""


def _joined(pieces: Pieces) -> Json:
    block = pieces.joined()
    if arguments := block.pop("partial_json", ""):
        block["input"] = read_arguments(arguments)
    return block


def write_events(body: Json) -> list[bytes]:
    payloads = [{"type": "message_start", "message": body | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(body["content"]):
        payloads += _block_events(index, block)
    stop = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    payloads += [{"type": "message_delta", "delta": stop, "usage": body["usage"]}, {"type": "message_stop"}]
    return [event(payload) for payload in payloads]


def _block_events(index: int, block: Json) -> Iterator[Json]:
    start, deltas = block, []
    match block:
        case {"type": "text", "text": text}:
            start, deltas = block | {"text": ""}, [{"type": "text_delta", "text": text}]
        case {"type": "thinking", "thinking": text, "signature": signature}:
            start = block | {"thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": text},
                {"type": "signature_delta", "signature": signature},
            ]
        case {"input": arguments}:
            start = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": jsontext.dumps(arguments)}]
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def error_body(status: int, message: str) -> Json:
    kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


def error_event(status: int, message: str) -> bytes:
    return event(error_body(status, message))
