"""The tools that a request offers, as a person who writes its reply needs them."""

from collections.abc import Iterable

from agents.formats.wire import CODECS
from agents.formats.wire.fields import Json, as_list, keep, kept
from agents.harness.turns import ToolDefinition, Turn

_RESPONSES = "openai-responses"
_CUSTOM_CALLS = {_RESPONSES: "custom_tool_call", "openai-chat": "custom"}


def callable_tools(tools: Iterable[ToolDefinition] | None) -> list[ToolDefinition]:
    """A namespace is only a group of tools, so its members take its place."""
    found = []
    for tool in tools or ():
        group = kept(tool, _RESPONSES)
        if group.get("type") != "namespace":
            found.append(tool)
            continue
        for member in CODECS[_RESPONSES].read_tools(as_list(group.get("tools"))):
            keep(member, "within", {"namespace": tool["name"]})
            found.append(member)
    return found


def addressed(reply: Turn, tools: Iterable[ToolDefinition] | None, format_: str) -> Turn:
    """The reply with what a model would add to each call: its namespace, and that it takes free text."""
    if "toolCalls" not in reply:
        return reply
    by_name = {tool["name"]: tool for tool in callable_tools(tools)}
    calls = []
    for call in reply["toolCalls"]:
        fields: Json = {}
        if tool := by_name.get(call["name"]):
            fields |= kept(tool, "within")
            if kept(tool, format_).get("type") == "custom" and format_ in _CUSTOM_CALLS:
                fields["type"] = _CUSTOM_CALLS[format_]
        raw = {**call.get("raw", {}), format_: fields | kept(call, format_)}
        calls.append({**call, "raw": raw} if fields else call)
    return {**reply, "toolCalls": calls}
