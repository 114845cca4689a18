"""The form in which a reply is written: templates/composer/reply.html, filled and read."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from agents.errors import Refused
from agents.harness.profile import Tool
from agents.harness.turns import ToolDefinition, Turn, text_of
from agents.web.kit.fields import Fields, editable, json_value, text_or_json
from agents.web.kit.rows import one_line

_CALL_KEYS = ("id", "name", "arguments", "source", "result")
_HINT = 160


def composer(
    tools: Iterable[Tool | ToolDefinition],
    reply: Turn | None = None,
    results: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The template's `composer`. With `results`, even empty, each call also asks where its result is from."""
    return {
        "tools": [_described(tool) for tool in tools],
        "draft": draft_of(reply or {"role": "assistant"}, results or {}),
        "results": results is not None,
    }


def draft_of(reply: Turn, results: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Values travel as text, because a browser's JSON would round large integers."""
    given = results or {}
    calls = [
        {
            "id": call["id"],
            "name": call["name"],
            "arguments": editable(call["arguments"]),
            "source": "typed" if call["id"] in given else "",
            "result": editable(given.get(call["id"])),
        }
        for call in reply.get("toolCalls", ())
    ]
    return {"content": text_of(reply), "calls": calls}


def read_reply(form: Fields) -> dict[str, Any]:
    """The `assistant` of a step or a release."""
    calls = [{key: call[key] for key in ("id", "name", "arguments")} for call in read_calls(form)]
    content = form.get("content", "")
    return ({"content": content} if content or not calls else {}) | ({"toolCalls": calls} if calls else {})


def read_results(form: Fields) -> dict[str, Any]:
    """The typed results, by call id."""
    return {
        call["id"]: text_or_json(call["result"]) for call in read_calls(form) if call["source"] == "typed"
    }


def read_calls(form: Fields) -> list[dict[str, str]]:
    """Each with an id of its own, so that a result can name it."""
    calls = json_value(form, "calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise Refused("calls must be a list of objects", field="calls")
    read = [{key: str(call.get(key) or "") for key in _CALL_KEYS} for call in calls]
    taken = set()
    for number, call in enumerate(read):
        if not call["name"].strip():
            raise Refused("Name the tool to call, or remove this call.", field=f"call-{number}")
        while not call["id"].strip() or call["id"] in taken:
            call["id"] = f"{call['id'].strip() or 'step'}-{number}"
        taken.add(call["id"])
    return read


def _described(tool: Tool | ToolDefinition) -> dict[str, Any]:
    definition = tool.definition if isinstance(tool, Tool) else tool
    schema = definition.get("parameters") or {}
    properties, required = schema.get("properties"), schema.get("required")
    return {
        "name": definition["name"],
        "hint": about(definition.get("description")),
        "runs": ("live" if tool.operation else tool.source) if isinstance(tool, Tool) else "",
        "inferred": definition.get("inferred", False),
        "fields": [
            _field(
                name,
                shape if isinstance(shape, dict) else {},
                isinstance(required, list) and name in required,
            )
            for name, shape in (properties.items() if isinstance(properties, dict) else ())
        ],
    }


def about(description: str | None) -> str:
    """The start of a tool's description, past the line that names its operation."""
    return one_line(re.sub(r"\AOperation: \S+", "", description or ""), _HINT)


def _field(name: str, shape: dict[str, Any], required: bool) -> dict[str, Any]:
    kind, choices = shape.get("type"), shape.get("enum")
    return {
        "name": name,
        "type": kind if isinstance(kind, str) else "any",
        "choices": [choice for choice in choices if isinstance(choice, str)]
        if isinstance(choices, list)
        else [],
        "hint": str(shape.get("description", ""))[:_HINT],
        "required": required,
    }
