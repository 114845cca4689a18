"""LangChain messages, in its three spellings, and so LangGraph's state."""

from typing import Any

from agents.formats.readers.exchanges import read_tools
from agents.formats.readers.values import (
    annotate,
    compaction,
    object_at,
    set_finish,
    text_at,
    time_of,
    tokens_of,
    transcript_of,
    without,
)
from agents.formats.readers.wrappers import Conversation
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire import CODECS
from agents.formats.wire.anthropic import read as anthropic
from agents.formats.wire.blocks import Block, Call, Text, media_part, turn_from, unknown_part
from agents.formats.wire.calls import name_results, read_call, read_result
from agents.formats.wire.chat import read as chat
from agents.formats.wire.fields import Json, as_list, as_object, as_string, keep, kept
from agents.harness.turns import Tokens, ToolCall, Turn, text_of

FORMAT = "langchain"

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}
_CALL_BLOCKS = ("tool_use", "tool_call", "function_call", "tool_call_chunk", "invalid_tool_call")
KEPT = "messages kept"  # On a summary: the ids of the messages that stayed.
_READ_KEYS = ("type", "role", "content", "tool_calls", "tool_call_chunks", "tool_call_id", "status")


def recognises(conversation: Conversation) -> bool:
    return any(
        isinstance(item, dict) and kind_of(item) in _ROLES and "role" not in item
        for item in conversation.messages
    )


def read(conversation: Conversation) -> Transcript:
    turns = name_results([read_message(message) for message in conversation.messages])
    transcript = transcript_of(turns, Setup(tools=read_tools(conversation.wrapper.get("tools")) or None))
    transcript.raw |= without(conversation.wrapper, "tools")
    _make_records(transcript.entries)
    return transcript


def _make_records(turns: list[Turn]) -> None:
    indexes: dict[str, int] = {}
    for index, turn in enumerate(turns):
        fields = kept(turn, FORMAT)
        if KEPT in fields:
            stayed = [indexes[i] for i in map(as_string, as_list(fields.pop(KEPT))) if i in indexes]
            turns[index] = compaction(text_of(turn), None, stayed)
            keep(turns[index], FORMAT, fields)
        elif own_id := text_at(fields, "id"):
            indexes[own_id] = index


def fields_of(message: Json) -> Json:
    return as_object(message.get("kwargs" if "lc" in message else "data")) or message


def kind_of(message: Json) -> str:
    """Such as "ai", from a type or from a class name like AIMessageChunk."""
    path = as_list(message.get("id")) if "lc" in message else None
    name = as_string(path[-1] if path else message.get("type"))
    return name.removesuffix("Chunk").removesuffix("Message").lower()


def read_message(message: Any) -> Turn:
    match message:
        case [str(role), content]:
            message = {"type": role, "content": content}
        case dict() if "role" not in message or "type" in message:
            pass
        case _:
            return CODECS["openai-chat"].read_messages([message])[0]
    fields, kind = fields_of(message), kind_of(message)
    role = _ROLES.get(kind) or text_at(fields, "role") or kind or "unknown"
    rest = without(fields, *_READ_KEYS)
    if role == "tool":
        turn = read_result(fields.get("tool_call_id"), fields.get("content"), _read_block)
        annotate(turn, name=rest.pop("name", None), isError=fields.get("status") == "error" or None)
    elif role == "assistant":
        turn = _read_reply(fields, rest)
    else:
        turn = turn_from(role, [_read_block(block) for block in as_list(fields.get("content"))])
    keep(turn, FORMAT, rest)
    return turn


def read_result_of(output: Any) -> Turn | None:
    """What a tracer saw a tool return, if that is a whole ToolMessage."""
    is_whole = isinstance(output, dict) and kind_of(output) == "tool" and "tool_call_id" in fields_of(output)
    return read_message(output) if is_whole else None


def _read_reply(fields: Json, rest: Json) -> Turn:
    additional, metadata = object_at(fields, "additional_kwargs"), object_at(fields, "response_metadata")
    content = [block for block in as_list(fields.get("content")) if block != ""]
    blocks: list[Block] = [_read_block(block) for block in content if not _is_call(block)]
    if thinking := text_at(additional, "reasoning_content"):
        blocks.insert(0, {"type": "thinking", "text": thinking})
        rest["additional_kwargs"] = without(additional, "reasoning_content")
    turn = turn_from("assistant", [*blocks, *map(Call, _read_calls(fields, content, additional))])
    annotate(turn, model=text_at(metadata, "model_name", "model"), tokens=read_usage(fields, metadata))
    set_finish(turn, text_at(metadata, "finish_reason", "stop_reason", "status"))
    annotate(turn, ts=time_of(metadata.get("created_at")))
    return turn


def _is_call(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _CALL_BLOCKS


def _read_calls(fields: Json, content: list[Any], additional: Json) -> list[ToolCall]:
    """A call can be in three places at once. LangChain's own lists come first."""
    listed = as_list(fields.get("tool_calls")) + as_list(fields.get("invalid_tool_calls"))
    calls = [_read_call(as_object(call)) for call in listed or filter(_is_call, content)]
    as_sent = {key: additional.get(key) for key in ("tool_calls", "function_call")}
    return calls or chat.read_messages([{"role": "assistant", **as_sent}])[0].get("toolCalls", [])


def _read_call(call: Json) -> ToolCall:
    call = call | as_object(call.get("function"))
    arguments = next((call[key] for key in ("args", "input", "arguments") if key in call), None)
    rest = without(call, "id", "call_id", "type", "name", "args", "input", "arguments", "function")
    return read_call(call.get("call_id", call.get("id")), call.get("name"), arguments, FORMAT, rest)


def read_usage(fields: Json, metadata: Json) -> Tokens | None:
    usage, details = (
        object_at(fields, "usage_metadata"),
        object_at(fields, "usage_metadata", "input_token_details"),
    )
    counts = (usage.get("input_tokens"), usage.get("output_tokens"))
    return (
        tokens_of(*counts, details.get("cache_read"), details.get("cache_creation"))
        or chat.read_usage(metadata.get("token_usage"))
        or anthropic.read_usage(metadata.get("usage"))
    )


def _read_block(block: Any) -> Block:
    """LangChain passes each provider's blocks through, and has standard ones of its own."""
    match block:
        case {"type": "text" | "text-plain", "text": str(text)}:
            rest = without(block, "type", "text")
            return Text(text, {FORMAT: rest} if rest else {})
        case {"type": "thinking" | "redacted_thinking"} | {"type": "image" | "document", "source": dict()}:
            return anthropic.read_block({key: value for key, value in block.items() if key != "index"})
        case {"type": "reasoning"}:
            summary = [text_at(piece, "text") or "" for piece in as_list(block.get("summary"))]
            text = text_at(block, "reasoning") or "\n\n".join(summary)
            return {"type": "thinking", "text": text, "format": FORMAT, "raw": without(block, "reasoning")}
        case {"type": "image" | "audio" | "video" | "file" as kind} if url := _media_url(block):
            rest = without(block, "type", "url", "base64", "data")
            return media_part("image" if kind == "image" else "file", FORMAT, url, rest)
        case {"type": "image_url" | "file" | "refusal"} | str():
            return chat.read_block(block)
    return unknown_part(FORMAT, block)


def _media_url(block: Json) -> str | None:
    if data := text_at(block, "base64", "data"):
        return f"data:{text_at(block, 'mime_type') or 'application/octet-stream'};base64,{data}"
    return text_at(block, "url")
