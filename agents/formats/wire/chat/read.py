"""Chat Completions requests and responses as turns."""

from typing import Any

from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import reading
from agents.formats.wire.blocks import Block, Call, Text, media_part, text_block, turn_from, unknown_part
from agents.formats.wire.calls import name_results, read_call, read_result
from agents.formats.wire.chat import FORMAT
from agents.formats.wire.fields import Json, as_count, as_list, as_object, as_string, keep, others
from agents.harness.turns import Part, Tokens, ToolCall, ToolDefinition, Turn

THINKING_KEYS = ("reasoning_content", "reasoning")


def read_request(body: Any) -> tuple[Setup, list[Turn]]:
    body = reading.require_object(body, "A request")
    turns = read_messages(reading.require_list(body, "messages"))
    tools = read_tools(body.get("tools") or body.get("functions"))
    return reading.with_setup(
        turns, None, tools, reading.read_settings(body, FORMAT, "messages", "functions")
    )


def read_messages(items: list[Any]) -> list[Turn]:
    return name_results([_read_message(item) for item in items])


def read_output(body: Any) -> list[Turn]:
    return [read_response(body)]


def read_response(body: Any) -> Turn:
    body = reading.require_object(body, "A response")
    first, *rest = reading.require_list(body, "choices") or [None]
    choice = as_object(first)
    if not isinstance(choice.get("message"), dict):
        raise Refused("The response has no message in choices")
    turn = _read_message({**choice["message"], "role": "assistant"})
    finish = as_string(choice.get("finish_reason")).replace("function_call", "tool_calls")
    envelope = others(body, "object", "created", "model", "choices", "usage")
    envelope |= others(choice, "index", "message", "finish_reason") | others({"otherChoices": rest})
    return reading.as_reply([turn], body, read_usage(body.get("usage")), finish, envelope)[0]


def read_usage(usage: Any) -> Tokens | None:
    if not reading.has_counts(usage, "prompt_tokens", "completion_tokens"):
        return None
    details = as_object(usage.get("prompt_tokens_details"))
    return reading.tokens_from(
        as_count(usage.get("prompt_tokens")),
        as_count(usage.get("completion_tokens")),
        # The second spellings are DeepSeek's and LiteLLM's.
        details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
        details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
        usage.get("total_tokens"),
    )


def read_tools(tools: Any) -> list[ToolDefinition]:
    return [_read_tool(tool) for tool in as_list(tools) if isinstance(tool, dict)]


def _read_tool(tool: Json) -> ToolDefinition:
    if tool.get("type") not in ("function", None):
        return reading.tool_definition(as_object(tool.get("custom")), "parameters", FORMAT, others(tool))
    function = as_object(tool.get("function")) or tool
    fields = others(function, "type", "name", "description", "parameters")
    return reading.tool_definition(function, "parameters", FORMAT, fields)


def _read_message(message: Any) -> Turn:
    if not isinstance(message, dict):
        return {"role": "user", "content": message}
    role = as_string(message.get("role")) or "unknown"
    if role in ("tool", "function"):
        return _read_result(message)
    content = message.get("content")
    if len(message) == 2 and isinstance(content, str) and role != "developer":
        return {"role": role, "content": content}
    fields = others(message, "role", "content", "tool_calls", "function_call")
    blocks: list[Block] = [*_take_thinking(fields)]
    if content != "":
        blocks += map(read_block, as_list(content)) if not isinstance(content, dict) else [_lone(content)]
    if isinstance(fields.get("refusal"), str) and not content:
        blocks.append(text_block(fields.pop("refusal"), FORMAT, {"type": "refusal"}))
    blocks += [Call(_read_call(call)) for call in as_list(message.get("tool_calls"))]
    if message.get("function_call"):
        blocks.append(Call(_read_call(message["function_call"])))
    if role == "developer":
        role, fields["role"] = "system", role
    turn = turn_from(role, blocks)
    keep(turn, FORMAT, fields)
    return turn


def _lone(content: Json) -> Block:
    """Content that is an object: one block without its list, or just JSON."""
    return read_block(content) if "type" in content else Text(as_string(content))


def _take_thinking(fields: Json) -> list[Part]:
    """Servers differ in the key for thinking, and some fill both with the same text."""
    keys_by_text: dict[str, list[str]] = {}
    for key in THINKING_KEYS:
        if isinstance(fields.get(key), str):
            keys_by_text.setdefault(fields[key], []).append(key)
            if fields[key]:
                del fields[key]
    return [
        {"type": "thinking", "text": text, "format": FORMAT, "raw": {"keys": keys}}
        for text, keys in keys_by_text.items()
        if text
    ]


def _read_result(message: Json) -> Turn:
    call_id = message.get("tool_call_id")
    if call_id is None:
        call_id = next(iter(as_list(message.get("tool_call_ids"))), None)
    turn = read_result(call_id, message.get("content"), read_block)
    if name := as_string(message.get("name")):
        turn["name"] = name
    if message.get("is_error") is True:
        turn["isError"] = True
    keep(
        turn, FORMAT, others(message, "role", "content", "name", "is_error", "tool_call_id", "tool_call_ids")
    )
    if len(as_list(message.get("tool_call_ids"))) > 1:
        keep(turn, "tool_call_ids", message["tool_call_ids"])
    return turn


def _read_call(call: Any) -> ToolCall:
    if not isinstance(call, dict):
        return read_call(None, None, call, FORMAT, {})
    if custom := as_object(call.get("custom")):
        fields = others(call, "id", "index", "custom") | {"type": "custom"}
        return read_call(call.get("id"), custom.get("name"), {"input": custom.get("input")}, FORMAT, fields)
    function = as_object(call.get("function")) or call
    fields = others(call, "id", "index", "type", "function", "name", "arguments")
    if function is not call:
        fields |= others({"function": others(function, "name", "arguments") or None})
    return read_call(call.get("id"), function.get("name"), function.get("arguments"), FORMAT, fields)


def read_block(block: Any) -> Block:
    match block:
        case {"type": "text", "text": str(text)}:
            return text_block(text, FORMAT, others(block, "type", "text"))
        case {"type": "refusal", "refusal": str(text)}:
            return text_block(text, FORMAT, {"type": "refusal"})
        case {"type": "image_url", "image_url": {"url": str(url)}}:
            return media_part("image", FORMAT, url, others(block["image_url"], "url"))
        case {"type": "image_url", "image_url": str(url)}:
            return media_part("image", FORMAT, url, {})
        case {"type": "file", "file": {"file_data": str(url)}} if url.startswith("data:"):
            return media_part("file", FORMAT, url, others(block["file"], "file_data"))
        case dict():
            return unknown_part(FORMAT, others(block))
    return Text(as_string(block))
