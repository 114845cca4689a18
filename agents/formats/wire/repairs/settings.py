"""Response formats and sampling settings that a provider would refuse."""

import re
from typing import Any

from agents import jsontext
from agents.formats.wire import anthropic, models
from agents.formats.wire.draft import Draft, without
from agents.formats.wire.fields import Json, as_object

# The keywords that Anthropic's structured output takes. Bounds and lengths are not among them.
_PLAIN_KEYWORDS = {"type", "title", "description", "enum", "const", "default", "required"}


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
