"""Messages made of typed parts, as the current GenAI conventions have them."""

from typing import Any

from agents.formats.readers.values import annotate, text_at, without
from agents.formats.wire.blocks import Block, Call, Text, media_part, turn_from, unknown_part
from agents.formats.wire.calls import read_call, read_result
from agents.formats.wire.chat import read as chat
from agents.formats.wire.fields import Json, as_list, as_string
from agents.harness.turns import Turn

FORMAT = "otlp"

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}


def role_of(value: Any, default: str) -> str:
    role = as_string(value).lower() or default
    return _ROLES.get(role, role)


def thinking(text: Any, rest: Json) -> Block:
    return {"type": "thinking", "text": as_string(text), "format": FORMAT, "raw": rest}


def read_message(message: Any, default_role: str) -> list[Turn]:
    """Results are parts of a message, whatever its role, and each is a turn."""
    if not isinstance(message, dict):
        return [{"role": default_role, "content": as_string(message)}]
    role = role_of(message.get("role"), default_role)
    if "parts" not in message:
        return chat.read_messages([{**without(message, "finish_reason"), "role": role}])
    turns: list[Turn] = []
    blocks: list[Block] = []
    for part in as_list(message["parts"]):
        if text_at(part, "type") in ("tool_call_response", "server_tool_call_response"):
            turns += [turn_from(role, blocks), _read_response(part)] if blocks else [_read_response(part)]
            blocks = []
        else:
            blocks.append(read_part(part))
    if blocks or not turns:
        turns.append(turn_from(role, blocks))
    for turn in turns:
        if turn["role"] == "tool":
            turn.setdefault("id", "")
    annotate(turns[-1], finishReason=text_at(message, "finish_reason"))
    return turns


def _read_response(part: Json) -> Turn:
    output = next((part[key] for key in ("response", "result", part["type"]) if key in part), None)
    turn = read_result(part.get("id"), output, chat.read_block)
    annotate(turn, name=text_at(part, "name"))
    return turn


def read_part(part: Any) -> Block:
    match part:
        case {"type": "text"}:
            return Text(as_string(part.get("content", part.get("text"))))
        case {"type": "reasoning" | "thinking"}:
            return thinking(part.get("content"), without(part, "type", "content"))
        case {"type": "tool_call" | "server_tool_call" as kind}:
            arguments = part.get("arguments", part.get(kind))
            rest = without(part, "type", "id", "name", "arguments", kind)
            return Call(read_call(part.get("id"), part.get("name"), arguments, FORMAT, rest))
        case {"type": "blob" | "binary", "content": str(data)}:
            media_type = text_at(part, "mime_type", "media_type") or "application/octet-stream"
            return _media(part, f"data:{media_type};base64,{data}")
        case {"type": str(), "uri": str(url)} | {"type": str(), "url": str(url)}:
            return _media(part, url)
        case dict():
            return unknown_part(FORMAT, part)
    return Text(as_string(part))


def _media(part: Json, url: str) -> Block:
    kind = text_at(part, "modality", "mime_type", "media_type", "type") or ""
    rest = without(part, "content", "uri", "url")
    return media_part("image" if kind.startswith("image") else "file", FORMAT, url, rest)
