"""A system prompt, tools and settings as a user pastes them."""

from typing import Any

from agents.errors import Refused
from agents.formats.shapes import mend_setup
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.formats.wire.fields import Json
from agents.harness.turns import ToolDefinition

_SETTINGS = "model, maxTokens, temperature, topP, responseFormat or providerOptions"
# As the providers spell them.
_ALIASES = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_output_tokens"), "maxTokens"),
    "top_p": "topP",
}


def read_setup(system: str | None, tools: list[Json] | None, settings: Json | None) -> Setup:
    definitions = None if tools is None else [_tool(tool, index) for index, tool in enumerate(tools)]
    setup = Setup(system, definitions, {_ALIASES.get(key, key): v for key, v in (settings or {}).items()})
    if unusable := next(iter(mend_setup(setup)), None):
        cause = f"settings.{unusable[:60]} is unknown, not allowed or of the wrong type"
        raise Refused(f"{cause}. A setting is {_SETTINGS}.", field="settings")
    return setup


def _tool(tool: Json, index: int) -> ToolDefinition:
    found: list[Any]
    if "function" in tool:
        found = CODECS["openai-chat"].read_tools([tool])
    elif "input_schema" in tool:
        found = CODECS["anthropic"].read_tools([tool])
    else:
        schema = tool.get("parameters", tool.get("inputSchema", {"type": "object"}))
        found = [{"name": tool.get("name"), "description": tool.get("description", ""), "parameters": schema}]
    if not (found and isinstance(found[0]["name"], str) and found[0]["name"]):
        raise Refused(f"tools[{index}] has no name", field="tools")
    if not isinstance(found[0]["parameters"], dict):
        raise Refused(f"tools[{index}] needs a JSON Schema object for its parameters", field="tools")
    definition: ToolDefinition = found[0]
    return definition
