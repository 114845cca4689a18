"""Tool definitions that a provider would refuse, or would run by itself."""

import re
from typing import Any

from agents.formats.wire.draft import Draft, quoted
from agents.formats.wire.fields import Json, as_list, as_object, kept
from agents.harness.turns import ToolDefinition

# The types of tool that the caller runs, or that reach nothing outside the request.
_NOT_HOSTED = re.compile(
    r"(function|custom|namespace|local_shell|apply_patch|clock|programmatic_tool_calling)$"
    r"|(bash|computer|browser_toolset|text_editor|memory|tool_search|wait)(_|$)"
)


def fit_definitions(draft: Draft) -> None:
    fitted: list[ToolDefinition] = []
    names: set[str] = set()
    for tool in draft.tools:
        name = quoted(tool["name"])
        if "type" in kept(tool, draft.format):
            fitted.append(tool)
        elif not tool["parameters"] and _is_built_in(tool):
            draft.report("foreign-tool", f"The tool {name} is another provider's own. It is left out.")
        elif tool["name"] in names:
            draft.report("tool-name", f"The tool {name} is defined twice. The second is left out.")
        else:
            names.add(tool["name"])
            fitted.append(tool)
    draft.tools = fitted


def drop_hosted(draft: Draft) -> None:
    """A provider runs its own tools unasked, and an imported one could name anybody's MCP server."""
    for tool in [tool for tool in draft.tools if _is_hosted(kept(tool, draft.format))]:
        draft.tools.remove(tool)
        draft.report("hosted-tool", f"The provider would run {quoted(tool['name'])} itself. It is left out.")


def drop_hosted_within(draft: Draft, body: Json) -> Json:
    """A conversation can add tools too, in items that are otherwise sent as they were recorded."""

    def safe(items: list[Any]) -> list[Any]:
        kept_items = []
        for item in items:
            kind = item.get("type") if type(item) is dict else ""
            if kind in ("additional_tools", "tool_search_output", "namespace"):
                item = item | {"tools": safe([tool for tool in as_list(item.get("tools")) if stays(tool)])}
            elif kind is None and type(item.get("content")) is list and item["content"]:
                item = item | {"content": safe(item["content"]) or "(empty)"}
            if kind != "tool_addition" or stays(as_object(item.get("tool")).get("definition")):
                kept_items.append(item)
        return kept_items

    def stays(tool: Any) -> bool:
        if hosted := _is_hosted(as_object(tool)):
            draft.report(
                "hosted-tool", "The history adds a tool that the provider would run. It is left out."
            )
        return not hosted

    return body | {
        key: safe(body[key]) for key in ("input", "messages", "tools") if type(body.get(key)) is list
    }


def _is_hosted(fields: Json) -> bool:
    if fields.get("type") == "shell":
        return as_object(fields.get("environment")).get("type") not in (None, "local")
    return not _NOT_HOSTED.match(str(fields.get("type", "function")))


def _is_built_in(tool: ToolDefinition) -> bool:
    return any("type" in as_object(fields) for fields in tool.get("raw", {}).values())
