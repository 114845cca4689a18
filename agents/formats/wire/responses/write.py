"""Turns as Responses requests and responses."""

from typing import Any

from agents.formats.wire import models, writing
from agents.formats.wire.blocks import Block, Call, Text, media_url, own_fields
from agents.formats.wire.calls import arguments_text
from agents.formats.wire.draft import Draft, without
from agents.formats.wire.fields import Json, as_object, as_string, kept
from agents.formats.wire.responses import FORMAT
from agents.harness.turns import Part, ToolCall, ToolDefinition, Turn, arguments_object, result_of, text_of

_ID_PREFIXES = {"message": "msg_", "function_call": "fc_", "custom_tool_call": "ctc_", "reasoning": "rs_"}


def write_body(draft: Draft) -> Json:
    instructions = None
    if draft.messages and (first := draft.messages[0][1])["role"] == "system" and not kept(first, FORMAT):
        instructions = text_of(draft.messages.pop(0)[1])
    written = {
        "instructions": instructions,
        "input": _write_items(draft),
        "tools": [_write_tool(tool) for tool in draft.tools] or None,
        "text": _text_format(draft.settings.get("responseFormat")),
    }
    return writing.request_body(draft, written, "max_output_tokens")


def _text_format(wanted: Any) -> Json | None:
    if isinstance(wanted, dict):
        return {"format": {"type": "json_schema", **wanted, "strict": False}}
    return {"format": {"type": "json_object"}} if wanted else None


def _write_tool(tool: ToolDefinition) -> Json:
    if "type" in (fields := kept(tool, FORMAT)):
        return fields
    # Unless told otherwise, this API makes a schema strict, and with that every parameter required.
    return {"type": "function", "strict": False} | writing.tool_fields(tool, "parameters", FORMAT)


def _write_items(draft: Draft) -> list[Json]:
    items: list[Json] = []
    calls: dict[str, ToolCall] = {}
    for _, turn in draft.messages:
        if turn["role"] == "tool":
            items.append(_write_result(turn, calls[turn["id"]]))
        elif (text := writing.plain_text(turn)) is not None:
            items.append({"role": turn["role"], "content": text})
        elif turn["role"] == "assistant":
            items += _write_reply(turn)
            calls = {call["id"]: call for call in turn.get("toolCalls", ())}
        else:
            items.append({"role": turn["role"], **kept(turn, FORMAT), "content": _write_input(turn)})
    if draft.to_send and not models.OPENAI.search(draft.model):
        # The type is optional, but llama.cpp refuses an assistant's message without it.
        return [{"type": "message", **item} if item.get("role") == "assistant" else item for item in items]
    return items


def _write_input(turn: Turn) -> str | list[Json]:
    if not turn.get("parts") and "layout" not in turn.get("raw", ()):
        return text_of(turn)
    return [_write_input_block(block) for block in writing.sent_blocks(turn) if not isinstance(block, Call)]


def _write_input_block(block: Text | Part) -> Json:
    if isinstance(block, Text):
        return {"text": block.text, **writing.text_fields(block, FORMAT), "type": "input_text"}
    fields, url = own_fields(block, FORMAT), media_url(block)
    if not url:
        return fields
    if block["type"] == "image":
        return {"type": "input_image", "image_url": url, "detail": "auto", **fields}
    source = {"file_url": url} if "url" in block else {"filename": "file.pdf", "file_data": url}
    return {"type": "input_file", **source, **fields}


def _write_result(turn: Turn, call: ToolCall) -> Json:
    fields = kept(turn, FORMAT)
    kind = "custom_tool_call" if kept(call, FORMAT).get("type") == "custom_tool_call" else "function_call"
    item = {"type": f"{kind}_output", **fields, "call_id": turn["id"]}
    if "type" not in fields:
        return item | {"output": _write_input(turn)}
    # The output of a built-in tool has a shape of its own, and may have none.
    return item | {"output": result_of(turn)} if result_of(turn) != "" else item


def _write_reply(turn: Turn) -> list[Json]:
    items: list[Json] = []
    previous: Block | None = None
    for block in writing.sent_blocks(turn):
        if isinstance(block, Call):
            items.append(_write_call(block.call))
        elif not isinstance(block, Text):
            items.append(
                _write_reasoning(block) if block.get("type") == "thinking" else own_fields(block, FORMAT)
            )
        elif isinstance(previous, Text) and "item" not in writing.text_fields(block, FORMAT):
            items[-1]["content"].append(_write_said(block))
        else:
            fields = as_object(writing.text_fields(block, FORMAT).get("item"))
            items.append({"type": "message", "role": "assistant", **fields, "content": [_write_said(block)]})
        previous = block
    return [_as_easy_message(item) for item in items]


def _as_easy_message(item: Json) -> Json:
    """Without an id a message is no output item, and the API wants its content as a string."""
    if item.get("type") != "message" or "id" in item:
        return item
    texts = (block.get("text", block.get("refusal", "")) for block in item["content"])
    return {**without(item, "type", "status"), "content": "\n".join(texts)}


def _write_said(text: Text) -> Json:
    fields = without(writing.text_fields(text, FORMAT), "item")
    if fields.get("type") == "refusal":
        return {"type": "refusal", "refusal": text.text}
    return {"type": "output_text", "text": text.text, "annotations": [], **fields}


def _write_reasoning(part: Part) -> Json:
    summary = [{"type": "summary_text", "text": part["text"]}] if part.get("text") else []
    return {"type": "reasoning", "summary": summary, **without(own_fields(part, FORMAT), "followedBy")}


def _write_call(call: ToolCall) -> Json:
    item = {"type": "function_call", **kept(call, FORMAT), "call_id": call["id"]}
    if item["type"] == "function_call":
        return item | {"name": call["name"], "arguments": arguments_text(call)}
    if item["type"] == "custom_tool_call":
        return item | {"name": call["name"], "input": as_string(arguments_object(call).get("input"))}
    return arguments_object(call) | item


def write_response(turn: Turn, model: str) -> Json:
    output = [_as_output(item) for item in _write_reply(turn)]
    written = (item for item in output if "call_id" in item and str(item.get("type")).endswith("_call"))
    for call, item in zip(turn.get("toolCalls", ()), written, strict=False):
        if item["type"] == "function_call":
            item["arguments"] = writing.reply_arguments(call)
    cut_short = writing.finish_reason(turn) == "length"
    tokens = writing.counts(turn)
    return {
        "id": writing.response_id(turn, "resp_"),
        "object": "response",
        "created_at": writing.now(),
        "model": model,
        "status": "incomplete" if cut_short else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_short else None,
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": tokens["input"],
            "input_tokens_details": {
                "cached_tokens": tokens["cacheRead"],
                "cache_write_tokens": tokens["cacheWrite"],
            },
            "output_tokens": tokens["output"],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": tokens["total"],
        },
    }


def _as_output(item: Json) -> Json:
    if isinstance(item.get("content"), str) and item.get("role") == "assistant":
        item = {"type": "message", **item, "content": [_write_said(Text(item["content"]))]}
    if prefix := _ID_PREFIXES.get(str(item.get("type"))):
        status = {} if item["type"] == "reasoning" else {"status": "completed"}
        return {"id": writing.new_id(prefix), **status, **item}
    return item
