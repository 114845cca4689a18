"""What writing a request or a response involves in every format."""

import secrets
import time
from collections.abc import Iterator

from agents.formats.wire.blocks import Block, Text, blocks_of
from agents.formats.wire.calls import arguments_text
from agents.formats.wire.draft import Draft, without
from agents.formats.wire.fields import Json, as_object, kept
from agents.formats.wire.reading import STREAM_KEYS
from agents.harness.turns import Tokens, ToolCall, ToolDefinition, Turn


def request_body(draft: Draft, written: Json, max_tokens_key: str) -> Json:
    """The model, what the format wrote, the settings, and then any further keys from `providerOptions`."""
    settings = draft.settings
    body = {"model": settings.get("model"), **written}
    for name, key in (("maxTokens", max_tokens_key), ("temperature", "temperature"), ("topP", "top_p")):
        body[key] = settings.get(name)
    body = {key: value for key, value in body.items() if value is not None}
    for key, value in without(draft.options, *STREAM_KEYS).items():
        if key == "tools" and isinstance(value, list):
            body[key] = [*body.get(key, ()), *value]
        elif isinstance(value, dict) and isinstance(body.get(key), dict):
            body[key] = value | body[key]
        else:
            body.setdefault(key, value)
    if "tools" not in body:
        return dict(without(body, "tool_choice", "parallel_tool_calls"))
    return body


def tool_fields(tool: ToolDefinition, schema_key: str, format_: str) -> Json:
    fields = {"name": tool["name"], "description": tool["description"], schema_key: _object_schema(tool)}
    return {key: value for key, value in fields.items() if value} | kept(tool, format_)


def _object_schema(tool: ToolDefinition) -> Json:
    """Providers want to be told that arguments are an object, and OpenAI that it has properties."""
    schema = tool["parameters"]
    if schema.get("type") == "object" and "properties" in schema:
        return schema
    return {**schema, "type": "object", "properties": schema.get("properties", {})}


def plain_text(turn: Turn) -> str | None:
    """The text of a turn that has nothing else to say, as most have not."""
    text = turn.get("content")
    return text if type(text) is str and _RICH.isdisjoint(turn) else None


_RICH = frozenset(("parts", "raw", "toolCalls", "structuredContent"))


def sent_blocks(turn: Turn) -> Iterator[Block]:
    """A turn's blocks, with a part that is only text as text."""
    for block in blocks_of(turn):
        if not isinstance(block, dict) or block.get("type") != "text":
            yield block
        elif block.get("text", "").strip():
            yield Text(block["text"])


def text_fields(text: Text, format_: str) -> Json:
    return as_object(text.raw.get(format_))


def response_id(turn: Turn, prefix: str) -> str:
    """The recorded id if it is this format's, since a client may refer to it; else a new one."""
    recorded = kept(turn, "response").get("id")
    return recorded if isinstance(recorded, str) and recorded.startswith(prefix) else new_id(prefix)


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


def now() -> int:
    return int(time.time())


def finish_reason(turn: Turn) -> str:
    if turn.get("finishReason") == "length":
        return "length"
    return "tool_calls" if turn.get("toolCalls") else "stop"


def counts(turn: Turn) -> Tokens:
    """Clients expect every count, so one that was not measured is 0 on the wire."""
    tokens: Tokens = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, **turn.get("tokens", {})}
    tokens.setdefault("total", tokens["input"] + tokens["output"])
    return tokens


def reply_arguments(call: ToolCall) -> str:
    """Broken arguments stay broken in a reply: whoever wrote them wants to see what the client does."""
    return call["arguments"] if isinstance(call["arguments"], str) else arguments_text(call)
