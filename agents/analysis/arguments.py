"""Do a reply's calls fit the tools that the model was offered?"""

from collections.abc import Iterable, Iterator
from typing import Any

from agents.analysis.findings import Finding
from agents.analysis.lines import clip
from agents.harness.schemas import check_schema, mismatch
from agents.harness.turns import ToolDefinition, Turn


def misfits(replies: Iterable[tuple[int, Turn]], tools: list[ToolDefinition]) -> Iterator[Finding]:
    offered = {tool["name"]: tool for tool in tools if not tool.get("inferred")}
    schemas: dict[str, dict[str, Any]] = {}
    for index, reply in replies:
        for call in reply.get("toolCalls", ()):
            name, arguments = call["name"], call["arguments"]
            if name in offered and name not in schemas:
                schemas[name] = _usable(offered[name].get("parameters"))
            if name not in offered or not schemas[name]:
                continue
            fault = (
                mismatch(arguments, schemas[name])
                if isinstance(arguments, dict)
                else "as they are no JSON object"
            )
            if fault:
                message = f"The arguments of {clip(name, 80)} break its schema {clip(fault, 200)}."
                yield {"index": index, "rule": "bad-arguments", "message": message}


def _usable(schema: Any) -> dict[str, Any]:
    """Empty if it cannot be applied."""
    try:
        return check_schema(_without_patterns(schema)) if isinstance(schema, dict) else {}
    except ValueError:
        return {}


def _without_patterns(node: Any) -> Any:
    """A transcript is untrusted, and one regular expression can keep a server busy for hours."""
    if isinstance(node, list):
        return [_without_patterns(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "patternProperties" in node:
        return {}
    return {
        key: _without_patterns(value)
        for key, value in node.items()
        if key != "pattern" or not isinstance(value, str)
    }
