"""Turns as Messages requests and responses."""

from typing import Any

from agents.formats.wire import writing
from agents.formats.wire.anthropic import FORMAT
from agents.formats.wire.blocks import Block, Call, Text, own_fields
from agents.formats.wire.draft import Draft
from agents.formats.wire.fields import Json, kept
from agents.harness.turns import Part, ToolDefinition, Turn, arguments_object, result_of, text_of

# The API demands a limit. This one leaves room for thinking, and every current model allows it.
DEFAULT_MAX_TOKENS = 16_000

_CACHE = {"cache_control": {"type": "ephemeral"}}
_MESSAGE_MARKS = 3  # The API takes four marks, and the system prompt has one.
_STOP_REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}


def write_body(draft: Draft) -> Json:
    system: Any = None
    if draft.messages and draft.messages[0][1]["role"] == "system":
        system = text_of(draft.messages.pop(0)[1])
    marks = set(draft.cache_marks[-_MESSAGE_MARKS:])
    if system and marks:
        system = [{"type": "text", "text": system, **_CACHE}]
    wanted = draft.settings.get("responseFormat")
    written = {
        "system": system,
        "messages": _write_messages(draft, marks),
        "tools": [_write_tool(tool) for tool in draft.tools] or None,
        "output_config": wanted and {"format": {"type": "json_schema", "schema": wanted["schema"]}},
    }
    body = writing.request_body(draft, written, "max_tokens")
    body.setdefault("max_tokens", DEFAULT_MAX_TOKENS)
    return body


def _write_tool(tool: ToolDefinition) -> Json:
    fields = kept(tool, FORMAT)
    return fields if "type" in fields else writing.tool_fields(tool, "input_schema", FORMAT)


def _write_messages(draft: Draft, marks: set[int]) -> list[Json]:
    """Neighbours of one role become one message. Results come first in it, as they follow their calls."""
    hosted = _hosted_ids(draft)
    messages: list[Json] = []
    for index, turn in draft.messages:
        role = turn["role"]
        if role == "tool":
            role = "assistant" if turn["id"] in hosted else "user"
            blocks = [_write_result(turn, turn["id"] in hosted)]
        elif (text := writing.plain_text(turn)) is not None:
            blocks = [{"type": "text", "text": text}]
        else:
            blocks = [_write_block(block, hosted) for block in writing.sent_blocks(turn)]
        if index in marks and blocks and "thinking" not in str(blocks[-1].get("type")):
            blocks[-1] = blocks[-1] | _CACHE
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})
    for message in messages:
        match message["content"]:
            case [{"type": "text", "text": text} as block] if len(block) == 2:
                message["content"] = text
    return messages


def _hosted_ids(draft: Draft) -> set[str]:
    """Calls that the provider ran, while they still have its own result. The rest go as ordinary ones."""
    calls: set[str] = set()
    results: set[str] = set()
    for _, turn in draft.messages:
        if "toolCalls" in turn:
            calls.update(call["id"] for call in turn["toolCalls"] if "type" in kept(call, FORMAT))
        elif calls and turn["role"] == "tool" and "type" in kept(turn, FORMAT):
            results.add(turn["id"])
    return calls & results


def _write_result(turn: Turn, hosted: bool) -> Json:
    block: Json = {"type": "tool_result", "tool_use_id": turn["id"]}
    fields = kept(turn, FORMAT)
    if hosted:
        block["content"] = result_of(turn)
    elif "parts" in turn or "layout" in turn.get("raw", ()):
        block["content"] = [_write_block(inner, set()) for inner in writing.sent_blocks(turn)]
    else:
        block["content"] = text_of(turn)
    if turn.get("isError") and "status" in fields:  # The API refuses `status` and `is_error` together.
        fields = fields | {"status": "failed"}
    elif turn.get("isError"):
        block["is_error"] = True
    return block | fields if hosted or "type" not in fields else block


def _write_block(block: Block, hosted: set[str]) -> Json:
    if isinstance(block, Text):
        return {"type": "text", "text": block.text, **writing.text_fields(block, FORMAT)}
    if not isinstance(block, Call):
        return _write_part(block)
    call, fields = block.call, kept(block.call, FORMAT)
    written = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": arguments_object(call)}
    return written | fields if call["id"] in hosted or "type" not in fields else written


def _write_part(part: Part) -> Json:
    fields = own_fields(part, FORMAT)
    if part.get("type") == "thinking" and "type" not in fields:
        return {"type": "thinking", "thinking": part.get("text", ""), "signature": "", **fields}
    if "data" in part:
        source = {"type": "base64", "media_type": part.get("mediaType"), "data": part["data"]}
    elif "url" in part:
        source = {"type": "url", "url": part["url"]}
    else:
        return fields
    return {"type": "image" if part["type"] == "image" else "document", "source": source, **fields}


def write_response(turn: Turn, model: str) -> Json:
    tokens = writing.counts(turn)
    return {
        "id": writing.response_id(turn, "msg_"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [_write_block(block, set()) for block in writing.sent_blocks(turn)],
        "stop_reason": _STOP_REASONS[writing.finish_reason(turn)],
        "stop_sequence": None,
        "usage": {
            "input_tokens": max(tokens["input"] - tokens["cacheRead"] - tokens["cacheWrite"], 0),
            "output_tokens": tokens["output"],
            "cache_read_input_tokens": tokens["cacheRead"],
            "cache_creation_input_tokens": tokens["cacheWrite"],
        },
    }
