"""Finds the lists of messages in a record, however their author wrapped them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from agents.formats.readers.states import reshaped
from agents.formats.readers.values import object_at, text_at
from agents.formats.wire.fields import Json, as_list, as_object

_LIST_KEYS = ("messages", "history", "traj", "input", "entries", "conversation", "data")
_RESPONSE_KEYS = ("response", "response_body", "completion", "output", "result")
ID_KEYS = ("sessionId", "session_id", "thread_id", "conversation_id", "instance_id", "custom_id")
_BODY_KEYS = frozenset(
    ("content", "tool_calls", "toolCalls", "function_call", "structuredContent", "refusal")
)
_ITEM_TYPES = ("function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function", "chat", "AIMessageChunk")
_EVENT_KINDS = ("Event", "Observation", "Condensation", "CondensationRequest")
_SEARCH_DEPTH = 6
_SAMPLE = 20


@dataclass
class Conversation:
    messages: list[Any]
    wrapper: Json = field(default_factory=dict)  # The fields beside the list.
    response: Json | None = None  # A saved response, which holds the last turn.
    list_key: str | None = None
    around: list[Json] = field(default_factory=list)  # The objects that enclose the wrapper, innermost first.
    rest: Json = field(default_factory=dict)  # What those hold besides conversations.

    def fact(self, *keys: str) -> str | None:
        """Text under one of these keys, in the wrapper or the nearest object around it."""
        for holder in (self.wrapper, *self.around):
            if value := text_at(holder, *keys):
                return value
        return None

    @cached_property
    def own_id(self) -> str | None:
        for holder in (self.wrapper, *self.around):
            configured = object_at(holder, "config", "configurable")
            for place in (holder, holder.get("metadata"), holder.get("checkpoint"), configured):
                if value := text_at(place, *ID_KEYS):
                    return value
        return None


def is_message(value: Any) -> bool:
    """Whether any dialect would take this for a message."""
    if not isinstance(value, dict):
        return False
    if isinstance(value.get("role"), str):
        return not _BODY_KEYS.isdisjoint(value)
    kind = value.get("type")
    return (
        (kind in _LANGCHAIN_TYPES and ("content" in value or "content" in as_object(value.get("data"))))
        or ("lc" in value and "content" in as_object(value.get("kwargs")))
        or (value.get("kind") in ("request", "response") and isinstance(value.get("parts"), list))
        or (kind in _ITEM_TYPES and "call_id" in value)
        or (kind == "reasoning" and "summary" in value)
        or ("summary" in value and "turns" in value)
        or is_event(value)
    )


def is_event(value: Any) -> bool:
    """Of an OpenHands conversation."""
    kind = text_at(value, "kind") or ""
    return kind.endswith(_EVENT_KINDS) and "source" in value and "timestamp" in value


def is_response(value: Any) -> bool:
    match value:
        case {"choices": [{"message": dict()}, *_]}:
            return True
        case {"role": "assistant", "content": list(), "type": "message"}:  # A Responses item has these too.
            return "stop_reason" in value or "usage" in value
        case {"output": list(output)}:
            is_saved = ("usage" in value or "input" in value) and _is_messages(output)
            return is_saved or value.get("object") == "response"
    return False


def find(record: Any) -> list[Conversation]:
    found: list[Conversation] = []
    rest = _search(record, [], found, _SEARCH_DEPTH)
    if found and rest:
        found[0].rest = rest if isinstance(rest, dict) else {"other values": rest}
    return found


def _is_messages(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_message, value[:_SAMPLE]))


def _search(value: Any, around: list[Json], found: list[Conversation], depth: int) -> Any:
    """Add the conversations in a value to `found`, and return what is left of it."""
    if _is_messages(value):
        found.append(Conversation(value, around=around))
        return None
    if not isinstance(value, dict | list):
        return value
    value = reshaped(value)
    if depth and isinstance(value, list):
        rest = [_search(item, around, found, depth - 1) for item in value]
        return [item for item in rest if item] if found else value
    if depth and isinstance(value, dict):
        return _search_object(value, around, found, depth)
    return value


def _search_object(holder: Json, around: list[Json], found: list[Conversation], depth: int) -> Json | None:
    response, holder = _take_response(holder)
    for key in _LIST_KEYS:
        messages = holder.get(key)
        if _is_messages(messages) or (key == "input" and isinstance(messages, str) and "model" in holder):
            wrapper = {name: value for name, value in holder.items() if name != key}
            found.append(Conversation(as_list(messages), wrapper, response, key, around))
            return None
    before = len(found)
    rest: Json = {}
    for key, value in holder.items():
        # A LangGraph snapshot repeats some of its messages in the results of its tasks.
        repeats = key == "tasks" and "values" in holder
        if left := value if repeats else _search(value, [holder, *around], found, depth - 1):
            rest[key] = left
        elif not isinstance(value, dict | list):
            rest[key] = value
    if response and len(found) == before + 1 and not found[-1].response:
        found[-1].response = response
    elif response:
        found.append(Conversation([], response=response, around=[holder, *around]))
    return rest


def _take_response(holder: Json) -> tuple[Json | None, Json]:
    """The saved response in an object, and the object without it."""
    if is_response(holder):
        return holder, {k: v for k, v in holder.items() if k not in ("choices", "output", "content", "usage")}
    for key in _RESPONSE_KEYS:
        if isinstance(value := holder.get(key), dict):
            for response in (value, value.get("body")):
                if is_response(response):
                    return response, {name: value for name, value in holder.items() if name != key}
    return None, holder
