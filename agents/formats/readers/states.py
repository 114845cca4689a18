"""The saved states of frameworks, put in the shape in which their messages are looked for."""

from typing import Any

from agents.formats.readers.values import text_at, without
from agents.formats.wire.fields import as_list, as_object

# LangGraph's StateSnapshot is a named tuple, which JSON makes a list.
_SNAPSHOT_FIELDS = (
    "values",
    "next",
    "config",
    "metadata",
    "created_at",
    "parent_config",
    "tasks",
    "interrupts",
)


def reshaped(value: Any) -> Any:
    match value:
        case [dict(), list(), {"configurable": dict()}, *_]:
            return dict(zip(_SNAPSHOT_FIELDS, value, strict=False))
        case [[dict(), list(), {"configurable": dict()}, *_] | {"values": _, "created_at": str()}, *_]:
            # A thread's history comes newest first.
            return sorted(map(reshaped, value), key=lambda state: text_at(state, "created_at") or "")
        case {"original_input": opening, "generated_items": list(items)}:  # The OpenAI Agents SDK's RunState.
            said = [{"role": "user", "content": opening}] if isinstance(opening, str) else as_list(opening)
            made = [as_object(item).get("raw_item", item) for item in items]
            return without(value, "original_input", "generated_items") | {"input": said + made}
    return value
