"""Responses requests and responses as turns."""

from itertools import groupby
from typing import Any

from agents.formats.transcript import Setup
from agents.formats.wire import reading
from agents.formats.wire.blocks import Block, Call, Text, media_part, text_block, turn_from, unknown_part
from agents.formats.wire.calls import name_results, read_call, read_result
from agents.formats.wire.fields import Json, as_count, as_list, as_object, as_string, keep, others
from agents.formats.wire.responses import FORMAT
from agents.harness.turns import Part, Tokens, ToolCall, ToolDefinition, Turn


def read_request(body: Any) -> tuple[Setup, list[Turn]]:
    body = reading.require_object(body, "A request")
    items, tools = as_list(body.get("input")), as_list(body.get("tools"))
    if items and as_object(items[0]).get("type") == "additional_tools":  # As Codex sends them.
        items, tools = items[1:], [*tools, *as_list(items[0].get("tools"))]
    turns = read_messages(items)
    system = as_string(body.get("instructions")) or None
    # These two stand for earlier turns, so a request rebuilt from all the turns must not repeat them.
    history = ("previous_response_id", "conversation")
    settings = reading.read_settings(body, FORMAT, "input", "instructions", *history)
    return reading.with_setup(turns, system, read_tools(tools), settings)


def read_messages(items: list[Any]) -> list[Turn]:
    turns: list[Turn] = []
    for from_model, run in groupby(items, is_from_model):
        neighbours = list(run)
        turns += [_read_reply(neighbours)] if from_model else map(_read_input, neighbours)
    return name_results(turns)


def is_from_model(item: Any) -> bool:
    """Whether an item is part of an assistant turn. Neighbouring ones make one turn."""
    if not isinstance(item, dict):
        return False
    return item["role"] == "assistant" if "role" in item else not _is_result(item)


def _is_result(item: Json) -> bool:
    return as_string(item.get("type")).endswith("_output")


def read_output(body: Any) -> list[Turn]:
    output = reading.require_list(reading.require_object(body, "A response"), "output")
    return _as_reply(read_messages(output), body)


def read_response(body: Any) -> Turn:
    output = reading.require_list(reading.require_object(body, "A response"), "output")
    return _as_reply([_read_reply([item for item in output if isinstance(item, dict)])], body)[0]


def _as_reply(turns: list[Turn], body: Json) -> list[Turn]:
    reason = as_string(as_object(body.get("incomplete_details")).get("reason") or body.get("status"))
    finish = {"completed": "stop", "max_output_tokens": "length", "in_progress": ""}.get(reason, reason)
    # The rest of a response repeats its request, tool definitions and all.
    envelope = others({key: body.get(key) for key in ("id", "error")})
    return reading.as_reply(turns, body, read_usage(body.get("usage")), finish, envelope)


def read_usage(usage: Any) -> Tokens | None:
    if not reading.has_counts(usage, "input_tokens", "output_tokens"):
        return None
    details = as_object(usage.get("input_tokens_details"))
    return reading.tokens_from(
        as_count(usage.get("input_tokens")),
        as_count(usage.get("output_tokens")),
        details.get("cached_tokens") or usage.get("cached_input_tokens"),  # The second is Codex's.
        details.get("cache_write_tokens"),
        usage.get("total_tokens"),
    )


def read_tools(tools: Any) -> list[ToolDefinition]:
    return [_read_tool(tool) for tool in as_list(tools) if isinstance(tool, dict)]


def _read_tool(tool: Json) -> ToolDefinition:
    plain = tool.get("type") in ("function", None)
    fields = others(tool, "type", "name", "description", "parameters") if plain else others(tool)
    return reading.tool_definition(tool, "parameters", FORMAT, fields)


def _read_input(item: Any) -> Turn:
    if not isinstance(item, dict):
        return {"role": "user", "content": item}
    if "role" not in item:
        return _read_result(item)
    role, fields = as_string(item["role"]) or "unknown", others(item, "type", "role", "content")
    if role == "developer":
        role, fields["role"] = "system", role
    turn = turn_from(role, [read_block(block) for block in as_list(item.get("content"))])
    keep(turn, FORMAT, fields)
    return turn


def _read_result(item: Json) -> Turn:
    output, fields = item.get("output"), others(item, "call_id", "output")
    turn = read_result(item.get("call_id"), output, read_block)
    if fields["type"] in ("function_call_output", "custom_tool_call_output"):
        del fields["type"]
    keep(turn, FORMAT, fields)
    return turn


def _read_reply(items: list[Json]) -> Turn:
    blocks: list[Block] = []
    follower = None
    for item in reversed(items):
        if item.get("type") == "reasoning":
            blocks.append(_read_reasoning(item, follower))
            continue
        follower = item.get("id") or item.get("call_id")
        if item.get("role") == "assistant":
            blocks += reversed(_read_said(item))
        elif as_string(item.get("type")).endswith("_call") and ("call_id" in item or _is_function(item)):
            blocks.append(Call(_read_call(item)))
        else:
            blocks.append(unknown_part(FORMAT, item))
    return turn_from("assistant", blocks[::-1])


def _is_function(item: Json) -> bool:
    return item["type"] in ("function_call", "custom_tool_call")


def _read_said(item: Json) -> list[Block]:
    """The first text of a message carries the message's own fields, as `item`."""
    blocks = [read_block(block) for block in as_list(item.get("content"))]
    if not all(isinstance(block, Text) for block in blocks):
        texts = [Text(block.text) for block in blocks if isinstance(block, Text)]
        return [*texts, *(block for block in blocks if not isinstance(block, Text))]
    fields = others(item, "type", "role", "content")
    if fields and blocks and isinstance(first := blocks[0], Text):
        blocks[0] = text_block(first.text, FORMAT, {**first.raw.get(FORMAT, {}), "item": fields})
    return blocks


def _read_reasoning(item: Json, follower: Any) -> Part:
    """`followedBy` names the item that the provider wants to see after this one."""
    summary = as_list(item.get("summary"))
    texts = [as_string(as_object(piece).get("text")) for piece in summary or as_list(item.get("content"))]
    fields = others(item, "type") | others({"followedBy": follower})
    if len(texts) == 1 and texts[0] and summary == [{"type": "summary_text", "text": texts[0]}]:
        del fields["summary"]
    elif texts:
        fields["summary"] = summary
    return {"type": "thinking", "text": "\n\n".join(texts), "format": FORMAT, "raw": fields}


def _read_call(item: Json) -> ToolCall:
    kind, call_id, name = item["type"], item.get("call_id"), item.get("name")
    if kind == "function_call":
        fields = others(item, "type", "call_id", "name", "arguments")
        return read_call(call_id, name, item.get("arguments"), FORMAT, fields)
    if kind == "custom_tool_call":
        fields = others(item, "call_id", "name", "input")
        return read_call(call_id, name, {"input": item.get("input")}, FORMAT, fields)
    # A built-in tool that the client runs, such as a shell: the item's own fields are the arguments.
    fields = others({key: item.get(key) for key in ("type", "id", "status")})
    arguments = others(item, "call_id", *fields)
    return read_call(call_id, kind.removesuffix("_call"), arguments, FORMAT, fields)


def read_block(block: Any) -> Block:
    match block:
        case {"type": "input_text" | "output_text" | "text", "text": str(text)}:
            return text_block(text, FORMAT, others(block, "type", "text"))
        case {"type": "refusal", "refusal": str(text)}:
            return text_block(text, FORMAT, {"type": "refusal"})
        case {"type": "input_image", "image_url": str(url)}:
            return media_part("image", FORMAT, url, others(block, "type", "image_url"))
        case {"type": "input_file", "file_data": str(url)} if url.startswith("data:"):
            return media_part("file", FORMAT, url, others(block, "type", "file_data"))
        case {"type": "input_file", "file_url": str(url)}:
            return media_part("file", FORMAT, url, others(block, "type", "file_url"))
        case dict():
            return unknown_part(FORMAT, others(block))
    return Text(as_string(block))
