"""Chat Completions streams, and its errors."""

from typing import Any

from agents.formats.wire.chat.read import THINKING_KEYS
from agents.formats.wire.draft import without
from agents.formats.wire.events import Assembler, Pieces, event
from agents.formats.wire.fields import Json, as_count, as_list, as_object, as_string, others
from agents.harness.turns import read_arguments

_TEXT_KEYS = ("content", "refusal", *THINKING_KEYS)


class _Call:
    def __init__(self, index: Any) -> None:
        self.index = index
        self.fields: Json = {"id": "", "type": "function"}
        self.inner = Pieces({"name": ""})

    def take(self, delta: Json) -> None:
        self.fields |= {
            key: value for key, value in without(delta, "index", "function", "custom").items() if value
        }
        for key, value in others(as_object(delta.get("function") or delta.get("custom"))).items():
            if key in ("arguments", "input"):
                self.inner.add(key, value)
            elif key != "name":
                self.inner.fields[key] = value
            elif value != self.inner.fields["name"]:  # Some servers repeat the name, and some split it.
                self.inner.fields["name"] += as_string(value)

    def is_ended_by(self, delta: Json) -> bool:
        """Several servers number every call 0, or not at all, so a new id starts a new call."""
        if delta.get("id") and self.fields["id"] and delta["id"] != self.fields["id"]:
            return True
        function = as_object(delta.get("function"))
        if not function.get("name") or not as_string(function.get("arguments")).startswith("{"):
            return False
        return _is_whole(self.inner.joined().get("arguments"))

    def joined(self) -> Json:
        if self.fields["type"] == "custom":
            return self.fields | {"custom": self.inner.joined()}
        return self.fields | {"function": {"arguments": ""} | self.inner.joined()}


def _is_whole(text: Any) -> bool:
    return bool(text) and text.rstrip().endswith("}") and isinstance(read_arguments(text), dict)


class _Choice:
    def __init__(self) -> None:
        self.fields: Json = {"finish_reason": None}
        self.message = Pieces({"role": "assistant", "content": None})
        self.calls: list[_Call] = []
        self.details: list[Pieces] = []

    def take(self, choice: Json) -> str:
        self.fields |= {key: value for key, value in without(choice, "delta", "message").items() if value}
        delta = others(as_object(choice.get("delta") or choice.get("message")), "role")
        for key, value in delta.items():
            if key == "tool_calls":
                for call in map(as_object, as_list(value)):
                    self._call_for(call).take(call)
            elif key == "function_call":
                self._call_for({}).take({"function": value})
            elif key == "reasoning_details":
                for detail in map(as_object, as_list(value)):
                    self._take_detail(detail)
            elif key in _TEXT_KEYS:
                self.message.add(key, value)
            elif isinstance(value, list) and isinstance(self.message.fields.get(key), list):
                self.message.fields[key] += value
            else:
                self.message.fields[key] = value
        return as_string(delta.get("content"))

    def _call_for(self, delta: Json) -> _Call:
        index = delta.get("index")
        candidates = [call for call in self.calls if index is None or call.index == index]
        named = [call for call in candidates if delta.get("id") and call.fields["id"] == delta["id"]]
        if (found := named or candidates) and not found[-1].is_ended_by(delta):
            return found[-1]
        self.calls.append(_Call(index))
        return self.calls[-1]

    def _take_detail(self, detail: Json) -> None:
        """OpenRouter streams each block of thinking in pieces, and wants it back whole."""
        key = next((key for key in ("text", "summary") if key in detail), "text")
        last = self.details[-1].fields if self.details else {}
        same = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if not self.details or not same or "data" in detail:
            self.details.append(Pieces())
        self.details[-1].fields |= {k: v for k, v in without(detail, key).items() if v not in (None, "")}
        if key in detail:
            self.details[-1].add(key, detail[key])

    def joined(self, index: int) -> Json:
        message = self.message.joined()
        if self.calls:
            message["tool_calls"] = [call.joined() for call in self.calls]
        if self.details:
            message["reasoning_details"] = [detail.joined() for detail in self.details]
        return {**self.fields, "index": index, "message": message}


class Stream(Assembler):
    def __init__(self) -> None:
        super().__init__()
        self._envelope: Json = {}
        self._choices = {0: _Choice()}

    def done(self) -> None:
        self.finished = True

    def take(self, payload: Json) -> str:
        self._envelope |= {key: value for key, value in payload.items() if value}
        text = ""
        for choice in map(as_object, as_list(payload.get("choices"))):
            index = as_count(choice.get("index"))
            if index not in self._choices:
                self._choices[index] = _Choice()
            added = self._choices[index].take(choice)
            if index == 0:
                text += added
                self.finished = self.finished or bool(choice.get("finish_reason"))
        return text

    def body(self) -> Json:
        choices = [choice.joined(index) for index, choice in sorted(self._choices.items())]
        return {**without(self._envelope, "obfuscation"), "object": "chat.completion", "choices": choices}


def write_events(body: Json) -> list[bytes]:
    head = without(body, "choices", "usage") | {"object": "chat.completion.chunk"}
    (choice,) = body["choices"]
    deltas = [without(choice["message"], "tool_calls")]
    calls = choice["message"].get("tool_calls", ())
    deltas += [{"tool_calls": [{"index": index, **call}]} for index, call in enumerate(calls)]
    chunks = [head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    # Usage rides on the last choice: a chunk without choices breaks clients that did not ask for one.
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    chunks.append(head | {"choices": [last], "usage": body["usage"]})
    return [*map(event, chunks), b"data: [DONE]\n\n"]


def error_body(status: int, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = "rate_limit_exceeded" if status == 429 else None
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def error_event(status: int, message: str) -> bytes:
    return event(error_body(status, message))
