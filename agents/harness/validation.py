"""Checks on values from outside, with messages that name the field at fault."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from agents.errors import Refused
from agents.harness.turns import Turn, read_arguments

T = TypeVar("T")

_WORDING = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "string_type": "must be a string",
    "string_too_short": "is required",
    "int_type": "must be an integer",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "list_type": "must be a list",
    "dict_type": "must be an object",
    "model_type": "must be an object",
}
# Kept as unknown keys, these would leave a turn without its text, its calls or its call's id.
_OTHER_SPELLINGS = {
    **dict.fromkeys(("tool_calls", "toolcalls", "toolCall", "calls"), "toolCalls"),
    **dict.fromkeys(("tool_call_id", "tool_use_id", "call_id", "toolCallId"), "id"),
    "text": "content",
}


def validated(check: Callable[[Any], T], value: Any, name: str = "") -> T:
    """Run a pydantic check. The refusal lists names and reasons, never values, which may be secrets."""
    try:
        return check(value)
    except ValidationError as error:
        faults = [_describe(fault, name) for fault in error.errors(include_url=False)[:5]]
        raise Refused("; ".join(f"{path} {why}" for path, why in faults), field=faults[0][0]) from None


def checked_turn(value: Any, name: str) -> Turn:
    """A plain turn that a user wrote, with its unknown keys and its key order kept."""
    validated(lambda given: _turn_type().validate_python(given, strict=True), value, name)
    turn: Turn = value
    if turn.get("role") not in ("user", "assistant", "tool", "system"):
        raise Refused(f"{name}.role must be user, assistant, tool or system", field=f"{name}.role")
    for key, own in _OTHER_SPELLINGS.items():
        if value.get(key) and own not in turn:
            raise Refused(f"{name}.{key} is spelled {own}", field=f"{name}.{key}")
    if calls := turn.get("toolCalls"):
        return {
            **turn,
            "toolCalls": [{**call, "arguments": read_arguments(call["arguments"])} for call in calls],
        }
    return turn


@cache
def _turn_type() -> TypeAdapter[Turn]:
    return TypeAdapter(Turn)


def _describe(fault: Any, name: str) -> tuple[str, str]:
    path = name + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
    kind = "missing" if fault["input"] is None and fault["type"] == "string_type" else fault["type"]
    why = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return path.lstrip(".") or "input", _WORDING.get(kind, why)
