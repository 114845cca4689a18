"""Turns as Chat Completions requests and responses, kept plain so that any compatible server takes them."""

from typing import Any

from agents.formats.wire import models, writing
from agents.formats.wire.blocks import Call, Text, media_url, own_fields
from agents.formats.wire.calls import arguments_text
from agents.formats.wire.chat import FORMAT
from agents.formats.wire.chat.read import THINKING_KEYS
from agents.formats.wire.draft import Draft, without
from agents.formats.wire.fields import Json, as_list, as_object, as_string, kept
from agents.harness.turns import Part, ToolCall, ToolDefinition, Turn, text_of


def write_body(draft: Draft) -> Json:
    written = {
        "messages": _write_messages(draft),
        "tools": [_write_tool(tool) for tool in draft.tools] or None,
        "response_format": _response_format(draft.settings.get("responseFormat")),
    }
    # OpenAI's reasoning models refuse the old key, and several other servers ignore the new one.
    limit = "max_completion_tokens" if models.OPENAI.search(draft.model) else "max_tokens"
    return writing.request_body(draft, written, limit)


def _response_format(wanted: Any) -> Json | None:
    if isinstance(wanted, dict):
        return {"type": "json_schema", "json_schema": wanted}
    return {"type": "json_object"} if wanted else None


def _write_tool(tool: ToolDefinition) -> Json:
    if "type" in (fields := kept(tool, FORMAT)):
        return fields
    return {"type": "function", "function": writing.tool_fields(tool, "parameters", FORMAT)}


def _write_messages(draft: Draft) -> list[Json]:
    # Beside calls, some gateways refuse an empty string, and some templates fail on null.
    no_text = "" if models.STRICT_TEMPLATE.search(draft.model) else None
    messages: list[Json] = []
    media: list[Json] = []  # A tool message holds only text, so its media follows the batch.
    for index, turn in draft.messages:
        if turn["role"] == "tool":
            messages.append(_write_result(turn))
            if "parts" in turn and (parts := [part for part in turn["parts"] if part.get("type") != "text"]):
                draft.report("result-media", "This result's media is sent in a user message after it.", index)
                media += [
                    {"type": "text", "text": f"From the result of {turn['id']}:"},
                    *map(_write_part, parts),
                ]
            continue
        if media:
            messages.append({"role": "user", "content": media})
            media = []
        text = writing.plain_text(turn)
        messages.append(
            _write_message(turn, no_text) if text is None else {"role": turn["role"], "content": text}
        )
    return [*messages, {"role": "user", "content": media}] if media else messages


def _write_result(turn: Turn) -> Json:
    message = {"role": "tool", "tool_call_id": turn["id"], "content": text_of(turn)}
    if "parts" in turn:
        texts = (block.text for block in writing.sent_blocks(turn) if isinstance(block, Text))
        message["content"] = "\n".join(texts)
    return kept(turn, FORMAT) | message if "raw" in turn else message


def _write_message(turn: Turn, no_text: str | None = None) -> Json:
    message: Json = {"role": turn["role"], "content": None, **kept(turn, FORMAT)}
    content: list[Json] = []
    for block in writing.sent_blocks(turn):
        if isinstance(block, Call):
            message.setdefault("tool_calls", []).append(_write_call(block.call))
        elif isinstance(block, Text):
            content.append({"text": block.text, **writing.text_fields(block, FORMAT), "type": "text"})
        elif block.get("type") == "thinking":
            keys = as_list(own_fields(block, FORMAT).get("keys"))
            message |= {key: block.get("text", "") for key in THINKING_KEYS if key in keys}
        else:
            content.append(_write_part(block))
    if all(block.get("type") == "text" and len(block) == 2 for block in content):
        text = "\n".join(as_string(block.get("text")) for block in content)
        message["content"] = text or (no_text if "tool_calls" in message else "")
    else:
        message["content"] = content
    return message


def _write_call(call: ToolCall) -> Json:
    fields = kept(call, FORMAT)
    if fields.get("type") == "custom":
        custom = {"name": call["name"], "input": as_string(as_object(call["arguments"]).get("input"))}
        return {**fields, "id": call["id"], "custom": custom}
    function = {"name": call["name"], "arguments": arguments_text(call)}
    written = {"id": call["id"], "type": "function", "function": function}
    if fields:
        written["function"] = as_object(fields.get("function")) | function
        written |= without(fields, *written)
    return written


def _write_part(part: Part) -> Json:
    fields, url = own_fields(part, FORMAT), media_url(part)
    if not url:
        return fields
    if part["type"] == "image":
        return {"type": "image_url", "image_url": {"url": url, **fields}}
    return {"type": "file", "file": {"filename": "file.pdf", "file_data": url, **fields}}


def write_response(turn: Turn, model: str) -> Json:
    message = _write_message({**turn, "role": "assistant"})
    if isinstance(message["content"], list):
        message["content"] = text_of(turn)
    if "tool_calls" in message:
        for call, written in zip(turn["toolCalls"], message["tool_calls"], strict=True):
            if "function" in written:
                written["function"]["arguments"] = writing.reply_arguments(call)
    tokens = writing.counts(turn)
    return {
        "id": writing.response_id(turn, "chatcmpl-"),
        "object": "chat.completion",
        "created": writing.now(),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": writing.finish_reason(turn)}],
        "usage": {
            "prompt_tokens": tokens["input"],
            "completion_tokens": tokens["output"],
            "total_tokens": tokens["total"],
            "prompt_tokens_details": {
                "cached_tokens": tokens["cacheRead"],
                "cache_write_tokens": tokens["cacheWrite"],
            },
        },
    }
