"""Tool definitions guessed from calls, for sessions whose source recorded none."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from agents.formats.wire.fields import Json
from agents.harness.turns import ToolDefinition, Turn

DESCRIPTION = "Inferred from the calls in this session."

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
# These bound what a log with generated names can make of a definition.
_MAX_TOOLS = 500
_MAX_PROPERTIES = 100
_MAX_DEPTH = 4


def infer_tools(entries: Iterable[Turn], known: Iterable[ToolDefinition] = ()) -> list[ToolDefinition]:
    """Definitions that admit every call in `entries`, and those that `known` was inferred from."""
    tools = {tool["name"]: deepcopy(tool) for tool in known}
    for entry in entries:
        for call in entry.get("toolCalls", ()):
            name = call["name"]
            if name and name not in tools and len(tools) < _MAX_TOOLS:
                parameters = {"type": "object"}
                tools[name] = ToolDefinition(
                    name=name, description=DESCRIPTION, parameters=parameters, inferred=True
                )
            if name in tools and tools[name].get("inferred") and isinstance(call["arguments"], dict):
                _admit(tools[name]["parameters"], call["arguments"], _MAX_DEPTH)
    return list(tools.values())


def _admit(schema: Json, value: Any, depth: int) -> None:
    """Widen a schema, in place, so that the value fits it."""
    kind = _TYPES.get(type(value), "null")
    if schema.setdefault("type", kind) != kind:
        kinds = {kind, *([schema["type"]] if isinstance(schema["type"], str) else schema["type"])}
        if "number" in kinds:
            kinds.discard("integer")
        schema["type"] = sorted(kinds) if len(kinds) > 1 else kinds.pop()
    if kind == "array":
        items = schema.setdefault("items", {})  # OpenAI refuses an array schema without this.
        for item in value if depth else ():
            _admit(items, item, depth - 1)
    elif kind == "object" and depth:
        _admit_fields(schema, value, depth)


def _admit_fields(schema: Json, fields: Json, depth: int) -> None:
    properties = schema.setdefault("properties", {})
    for name, value in fields.items():
        if name in properties or len(properties) < _MAX_PROPERTIES:
            _admit(properties.setdefault(name, {}), value, depth - 1)
    always: Iterable[str] = schema.get("required", [*properties])
    schema["required"] = [name for name in always if name in fields]
