"""What reading a request or a response involves in every format."""

from typing import Any

from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire.fields import Json, as_count, as_object, as_string, is_whole, keep, others
from agents.harness.turns import Tokens, ToolDefinition, Turn, text_of

STREAM_KEYS = ("stream", "stream_options")

_SETTINGS = {
    "model": "model",
    "max_tokens": "maxTokens",
    "max_completion_tokens": "maxTokens",
    "max_output_tokens": "maxTokens",
    "temperature": "temperature",
    "top_p": "topP",
}
_LAST_EPOCH_SECOND = 2**33


def require_object(body: Any, what: str) -> Json:
    if not isinstance(body, dict):
        raise Refused(f"{what} must be a JSON object")
    return body


def require_list(body: Json, key: str) -> list[Any]:
    items = body.get(key)
    if not isinstance(items, list):
        raise Refused(f"{key} must be a list")
    return items


def read_settings(body: Json, format_: str, *read_elsewhere: str) -> Json:
    settings = {name: body[key] for key, name in _SETTINGS.items() if body.get(key) is not None}
    if options := others(body, "tools", *_SETTINGS, *STREAM_KEYS, *read_elsewhere):
        settings["providerOptions"] = {format_: options}
    return settings


def with_setup(
    turns: list[Turn], system: str | None, tools: list[ToolDefinition], settings: Json
) -> tuple[Setup, list[Turn]]:
    """Without a system prompt of its own, a request's opening system message is one."""
    if system is None and turns and turns[0]["role"] == "system" and "parts" not in turns[0]:
        system, turns = text_of(turns[0]), turns[1:]
    return Setup(system, tools, settings), turns


def tool_definition(source: Json, schema_key: str, format_: str, fields: Json) -> ToolDefinition:
    """A tool that is no plain function, such as a provider's web search, has its `type` in `fields`."""
    tool: ToolDefinition = {
        "name": as_string(source.get("name") or fields.get("type")),
        "description": as_string(source.get("description")),
        "parameters": as_object(source.get(schema_key)),
    }
    if fields.get("type") == "custom":
        # It takes free text, which its calls hold as `input`.
        tool["parameters"] = {"type": "object", "properties": {"input": {"type": "string"}}}
    keep(tool, format_, fields)
    return tool


def tokens_from(input_: int, output: int, cache_read: Any, cache_write: Any, total: Any = None) -> Tokens:
    # Gemini counts thinking in the total alone, so a larger reported total stands.
    tokens: Tokens = {"input": input_, "output": output, "total": max(as_count(total), input_ + output)}
    if as_count(cache_read):
        tokens["cacheRead"] = as_count(cache_read)
    if as_count(cache_write):
        tokens["cacheWrite"] = as_count(cache_write)
    return tokens


def has_counts(usage: Any, *keys: str) -> bool:
    return isinstance(usage, dict) and any(is_whole(usage.get(key)) for key in keys)


def as_reply(turns: list[Turn], body: Json, tokens: Tokens | None, finish: str, envelope: Json) -> list[Turn]:
    """Put what a response says of itself on its last assistant turn, which is added if it has none."""
    if not any(turn["role"] == "assistant" for turn in turns):
        turns.append({"role": "assistant"})
    reply = next(turn for turn in reversed(turns) if turn["role"] == "assistant")
    if model := as_string(body.get("model")):
        reply["model"] = model
    if tokens:
        reply["tokens"] = tokens
    if finish:
        # Several servers say "stop" after calls.
        reply["finishReason"] = "tool_calls" if finish == "stop" and "toolCalls" in reply else finish
    created = body.get("created", body.get("created_at"))
    if isinstance(created, int | float) and 0 < created < _LAST_EPOCH_SECOND:
        reply["ts"] = round(created * 1000)
    keep(reply, "response", envelope)
    return turns
