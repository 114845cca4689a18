"""Messages requests and responses as turns."""

from typing import Any

from agents.formats.transcript import Setup
from agents.formats.wire import reading
from agents.formats.wire.anthropic import FORMAT
from agents.formats.wire.blocks import Block, Call, Text, text_block, turn_from, unknown_part
from agents.formats.wire.calls import name_results, read_call, read_result
from agents.formats.wire.fields import Json, as_count, as_list, as_object, as_string, keep, others
from agents.harness.turns import Part, Tokens, ToolDefinition, Turn, text_of

FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}


def read_request(body: Any) -> tuple[Setup, list[Turn]]:
    body = reading.require_object(body, "A request")
    turns = read_messages(reading.require_list(body, "messages"))
    blocks = [read_block(block) for block in as_list(body.get("system"))]
    system = text_of(turn_from("system", blocks)) if blocks else None
    settings = reading.read_settings(body, FORMAT, "messages", "system")
    return reading.with_setup(turns, system, read_tools(body.get("tools")), settings)


def read_messages(items: list[Any]) -> list[Turn]:
    return name_results([turn for item in items for turn in _read_message(item)])


def read_output(body: Any) -> list[Turn]:
    content = reading.require_list(reading.require_object(body, "A response"), "content")
    return _as_reply(name_results(_read_assistant(content)), body)


def read_response(body: Any) -> Turn:
    content = reading.require_list(reading.require_object(body, "A response"), "content")
    return _as_reply([turn_from("assistant", [read_block(block) for block in content])], body)[0]


def _as_reply(turns: list[Turn], body: Json) -> list[Turn]:
    reason = as_string(body.get("stop_reason"))
    envelope = others(body, "type", "role", "model", "content", "stop_reason", "usage")
    tokens = read_usage(body.get("usage"))
    return reading.as_reply(turns, body, tokens, FINISH_REASONS.get(reason, reason), envelope)


def read_usage(usage: Any) -> Tokens | None:
    if not reading.has_counts(usage, "input_tokens", "output_tokens"):
        return None
    read = as_count(usage.get("cache_read_input_tokens"))
    written = as_count(usage.get("cache_creation_input_tokens"))
    input_ = as_count(usage.get("input_tokens")) + read + written
    return reading.tokens_from(input_, as_count(usage.get("output_tokens")), read, written)


def read_tools(tools: Any) -> list[ToolDefinition]:
    return [_read_tool(tool) for tool in as_list(tools) if isinstance(tool, dict)]


def _read_tool(tool: Json) -> ToolDefinition:
    plain = tool.get("type") in ("custom", None)
    fields = others(tool, "type", "name", "description", "input_schema") if plain else others(tool)
    return reading.tool_definition(tool, "input_schema", FORMAT, fields)


def _read_message(message: Any) -> list[Turn]:
    if not isinstance(message, dict):
        return [{"role": "user", "content": message}]
    role, content = as_string(message.get("role")) or "unknown", as_list(message.get("content"))
    turns = _read_assistant(content) if role == "assistant" else _read_user(role, content)
    keep(turns[-1], "message", others(message, "role", "content"))
    return turns


def _read_user(role: str, content: list[Any]) -> list[Turn]:
    """Results are turns of their own; whatever lies between them is the user's."""
    turns: list[Turn] = []
    blocks: list[Block] = []
    for block in content:
        if as_object(block).get("type") != "tool_result":
            blocks.append(read_block(block))
            continue
        if blocks:
            turns.append(turn_from(role, blocks))
            blocks = []
        turns.append(_read_result(block))
    return [*turns, turn_from(role, blocks)] if blocks or not turns else turns


def _read_assistant(content: list[Any]) -> list[Turn]:
    """A tool that the provider ran has its call and result in one message, which is cut at the result."""
    hosted = _hosted_pairs(content)
    turns: list[Turn] = []
    blocks: list[Block] = []
    for position, block in enumerate(content):
        if position not in hosted:
            blocks.append(read_block(block))
        elif "tool_use_id" not in block:
            blocks.append(_read_call(block))
        else:
            turns += [turn_from("assistant", blocks)] if blocks else []
            turns.append(_read_result(block))
            blocks = []
    return [*turns, turn_from("assistant", blocks)] if blocks or not turns else turns


def _hosted_pairs(content: list[Any]) -> set[int]:
    """Positions of those calls and results, up to the first call that the client must answer."""
    paired: set[int] = set()
    calls: dict[str, int] = {}
    for position, block in enumerate(content):
        match block:
            case {"type": "tool_use"}:
                break
            case {"type": "server_tool_use" | "mcp_tool_use", "id": str(call_id)} if (
                "tool_use_id" not in block
            ):
                calls[call_id] = position
            case {"type": str(), "tool_use_id": str(call_id)} if call_id in calls:
                paired |= {calls.pop(call_id), position}
    return paired


def _read_call(block: Json) -> Call:
    fields = others(block, "id", "name", "input")
    if fields["type"] == "tool_use":
        del fields["type"]
    return Call(read_call(block.get("id"), block.get("name"), block.get("input"), FORMAT, fields))


def _read_result(block: Json) -> Turn:
    content, fields = block.get("content"), others(block, "tool_use_id", "content", "is_error")
    turn = read_result(block.get("tool_use_id"), content, read_block)
    if fields["type"] == "tool_result":
        del fields["type"]
    elif isinstance(content, dict | list):
        turn = {"role": "tool", "id": turn["id"], "structuredContent": content}
    if block.get("is_error") is True or block.get("status") == "failed":
        turn["isError"] = True
    keep(turn, FORMAT, fields)
    return turn


def read_block(block: Any) -> Block:
    match block:
        case {"type": "text", "text": str(text)}:
            return text_block(text, FORMAT, others(block, "type", "text"))
        case {"type": "tool_use"}:
            return _read_call(block)
        case {"type": "thinking", "thinking": str(text)}:
            return {
                "type": "thinking",
                "text": text,
                "format": FORMAT,
                "raw": others(block, "type", "thinking"),
            }
        case {"type": "redacted_thinking"}:
            return {"type": "thinking", "text": "", "format": FORMAT, "raw": others(block)}
        case {"type": "image" | "document"}:
            return _read_media(block)
        case dict():
            return unknown_part(FORMAT, others(block))
    return Text(as_string(block))


def _read_media(block: Json) -> Part:
    part: Part = {"type": "image" if block["type"] == "image" else "file", "format": FORMAT}
    fields = others(block, "type", "source")
    match block.get("source"):
        case {"type": "base64", "media_type": str(media_type), "data": str(data)}:
            part["mediaType"], part["data"] = media_type, data
        case {"type": "url", "url": str(url)}:
            part["url"] = url
        case _:
            fields = others(block)
    if fields:
        part["raw"] = fields
    return part
