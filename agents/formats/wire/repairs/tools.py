"""Tool definitions and settings that a provider would refuse."""

import re
from typing import Any

from agents import jsontext
from agents.formats.wire import anthropic, models
from agents.formats.wire.draft import Draft, quoted, without
from agents.formats.wire.fields import Json, as_list, as_object, kept
from agents.harness.turns import ToolDefinition

# The keywords that Anthropic's structured output takes. Bounds and lengths are not among them.
_PLAIN_KEYWORDS = {"type", "title", "description", "enum", "const", "default", "required"}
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


def fit_response_format(draft: Draft) -> None:
    """Leaves `responseFormat` as "json" or `{name, schema}`. What cannot be enforced is asked for."""
    wanted = draft.settings.pop("responseFormat", "text")
    schema = as_object(wanted).get("schema")
    for_anthropic = draft.format == anthropic.FORMAT
    if isinstance(schema, dict):
        fitted = _closed(schema) if for_anthropic else schema if schema.get("type") == "object" else None
        if fitted is None:
            _ask_for(draft, f"Give your final answer as JSON that fits this schema: {jsontext.dumps(schema)}")
            return
        if fitted != schema:
            draft.report("response-format", "The response schema's objects are closed to other properties.")
        name = re.sub(r"[^\w-]", "_", str(wanted.get("name") or "output"), flags=re.ASCII)[:64]
        draft.settings["responseFormat"] = {"name": name, "schema": fitted}
    elif wanted in ("json", "json_object"):
        # OpenAI refuses its JSON mode unless a message mentions JSON.
        _ask_for(draft, "Give your final answer as one JSON object.")
        if not for_anthropic:
            draft.settings["responseFormat"] = "json"
    elif wanted not in ("text", None):
        _ask_for(draft, f"Give your final answer in this format: {jsontext.as_text(wanted)}")


def _ask_for(draft: Draft, instruction: str) -> None:
    draft.report("response-format", "The response format is asked for in the system prompt.")
    at = 1 if draft.messages and draft.messages[0][1]["role"] == "system" else 0
    draft.messages.insert(at, (None, {"role": "system", "content": instruction, "source": "harness"}))


def _closed(schema: Any) -> Json | None:
    """The schema as Anthropic takes it, with no object open to other properties; None if it cannot be."""
    if not isinstance(schema, dict) or "type" not in schema:
        return None
    rest = without(schema, *_PLAIN_KEYWORDS)
    if schema["type"] == "array":
        items = _closed(rest.pop("items", None))
        return {**schema, "items": items} if items and not rest else None
    if schema["type"] == "object":
        properties = {name: _closed(inner) for name, inner in as_object(rest.pop("properties", None)).items()}
        if (
            not properties
            or not all(properties.values())
            or rest not in ({}, {"additionalProperties": False})
        ):
            return None
        return {**schema, "properties": properties, "additionalProperties": False}
    return None if rest else schema


def drop_sampling(draft: Draft) -> None:
    """Anthropic's API version 2026-10-21, which its SDK sends, refuses these even at their defaults."""
    if draft.format != anthropic.FORMAT or not models.CLAUDE.search(draft.model):
        return
    for name in ("temperature", "topP"):
        if draft.settings.pop(name, None) is not None:
            draft.report("sampling", f"Anthropic no longer takes {name}. It is left out.")
    if "top_k" in draft.options:
        draft.options = without(draft.options, "top_k")
        draft.report("sampling", "Anthropic no longer takes top_k. It is left out.")
