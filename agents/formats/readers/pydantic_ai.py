"""Pydantic AI's message histories."""

from typing import Any

from agents.formats.readers.values import (
    annotate,
    compaction,
    set_finish,
    text_at,
    time_of,
    tokens_of,
    without,
)
from agents.formats.readers.wrappers import Conversation
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.anthropic import read as anthropic
from agents.formats.wire.blocks import Block, Call, Text, media_part, turn_from, unknown_part
from agents.formats.wire.calls import name_results, read_call, read_result
from agents.formats.wire.fields import Json, as_list, as_object, as_string, keep
from agents.harness.turns import Tokens, Turn

FORMAT = "pydantic-ai"

_ROLES = {"system-prompt": "system", "user-prompt": "user", "retry-prompt": "user", "retry-feedback": "user"}
_RESULTS = ("tool-return", "builtin-tool-return")
_READ_KEYS = ("kind", "parts", "instructions", "timestamp", "model_name", "finish_reason")
_URL_SAFE = str.maketrans("-_", "+/")


def recognises(conversation: Conversation) -> bool:
    return any(map(_is_own, conversation.messages))


def _is_own(message: Any) -> bool:
    return isinstance(message, dict) and message.get("kind") in ("request", "response") and "parts" in message


def read(conversation: Conversation) -> Transcript:
    transcript = Transcript("", program=FORMAT, raw=without(conversation.wrapper, "system_prompt"))
    entries, opening, system = transcript.entries, [], None
    for message in conversation.messages:
        if not _is_own(message):
            entries.append({"role": "unknown", "content": message})
            continue
        turns = _read_response(message) if message["kind"] == "response" else _read_request(message)
        while not entries and turns and turns[0].get("role") == "system":
            opening.append(as_string(turns.pop(0).get("content")))
        # Every request repeats the instructions, which may change from run to run.
        if (instructions := text_at(message, "instructions")) or (opening and not entries):
            prompt = "\n\n".join([*opening, *filter(None, [instructions])])
            if prompt != system:
                transcript.setups[len(entries)] = Setup(system := prompt)
        entries += turns
        _keep_rest(transcript, message, turns)
    name_results(entries)
    return transcript


def _keep_rest(transcript: Transcript, message: Json, turns: list[Turn]) -> None:
    rest = without(message, *_READ_KEYS)
    if message["kind"] == "request" and (others := [p for p in as_list(message["parts"]) if not _is_turn(p)]):
        rest["parts"] = others
    if turns:
        keep(turns[-1], "message", rest)
    elif rest:
        transcript.raw.setdefault(f"message before turn {len(transcript.entries)}", rest)


def _is_turn(part: Any) -> bool:
    return text_at(part, "part_kind") in (*_ROLES, *_RESULTS, "compaction")


def _read_request(message: Json) -> list[Turn]:
    return [_read_turn(part) for part in as_list(message["parts"]) if _is_turn(part)]


def _read_turn(part: Json) -> Turn:
    kind, content = part["part_kind"], part.get("content")
    if kind == "compaction":
        turn = compaction(text_at(part, "content"), None)
    elif kind in _RESULTS or part.get("tool_name"):
        turn = _read_result(part)
    elif kind == "user-prompt":
        turn = turn_from("user", [_read_content(item) for item in as_list(content)])
    else:
        turn = {"role": _ROLES[kind], "content": as_string(content)}
    annotate(turn, ts=time_of(part.get("timestamp")))
    keep(turn, FORMAT, without(part, "content", "timestamp", "tool_name", "tool_call_id", *_usual(part)))
    return turn


def _usual(part: Json) -> list[str]:
    """The fields that say only what the turn's role says."""
    usual = {"part_kind": ("user-prompt", "tool-return"), "outcome": ("success",)}
    return [key for key, values in usual.items() if part.get(key) in values]


def _read_result(part: Json) -> Turn:
    items = as_list(part.get("content"))
    if any(_media_url(item) for item in items):
        turn = turn_from("tool", [_read_content(item) for item in items])
        turn["id"] = as_string(part.get("tool_call_id"))
    else:
        turn = read_result(part.get("tool_call_id"), part.get("content"), anthropic.read_block)
    failed = part["part_kind"] not in _RESULTS or part.get("outcome") not in (None, "success", "skipped")
    annotate(turn, name=text_at(part, "tool_name"), isError=failed or None)
    return turn


def _read_response(message: Json) -> list[Turn]:
    """A hosted tool's result, or a compaction, cuts a response in two."""
    turns: list[Turn] = []
    blocks: list[Block] = []
    for part in as_list(message["parts"]):
        if _is_turn(part):
            turns += [turn_from("assistant", blocks), _read_turn(part)] if blocks else [_read_turn(part)]
            blocks = []
        else:
            blocks.append(_read_part(part))
    replies = [turn for turn in turns if turn.get("role") == "assistant"]
    if blocks or not replies:
        replies.append(turn_from("assistant", blocks))
        turns.append(replies[-1])
    ts, reason = time_of(message.get("timestamp")), text_at(message, "finish_reason")
    for reply in replies:
        annotate(reply, ts=ts, model=text_at(message, "model_name"))
    asked = time_of(message.get("request_timestamp"))
    annotate(replies[-1], ms=ts - asked if ts and asked and ts >= asked else None)
    set_finish(replies[-1], reason)
    annotate(replies[-1], tokens=_read_usage(as_object(message.get("usage"))))
    return turns


def _read_usage(usage: Json) -> Tokens | None:
    input_ = usage.get("input_tokens", usage.get("request_tokens"))
    output = usage.get("output_tokens", usage.get("response_tokens"))
    if not input_ and not output:  # It writes zeros where nothing was measured.
        return None
    return tokens_of(input_, output, usage.get("cache_read_tokens"), usage.get("cache_write_tokens"))


def _read_part(part: Any) -> Block:
    match part:
        case {"part_kind": "text", "content": str(text)}:
            rest = without(part, "part_kind", "content")
            return Text(text, {FORMAT: rest} if rest else {})
        case {"part_kind": "thinking", "provider_name": "anthropic", "signature": str(signature)}:
            if part.get("id") == "redacted_thinking":
                return anthropic.read_block({"type": "redacted_thinking", "data": signature})
            text = as_string(part.get("content"))
            return anthropic.read_block({"type": "thinking", "thinking": text, "signature": signature})
        case {"part_kind": "thinking"}:
            rest = without(part, "part_kind", "content")
            return {"type": "thinking", "text": as_string(part.get("content")), "format": FORMAT, "raw": rest}
        case {"part_kind": "tool-call" | "builtin-tool-call"}:
            rest = without(part, "part_kind", "tool_call_id", "tool_name", "args")
            return Call(
                read_call(part.get("tool_call_id"), part.get("tool_name"), part.get("args"), FORMAT, rest)
            )
        case {"part_kind": "file", "content": dict(content)}:
            return _read_content(content)
    return unknown_part(FORMAT, part)


def _read_content(item: Any) -> Block:
    if url := _media_url(item):
        is_image = item["kind"] == "image-url" or as_string(item.get("media_type")).startswith("image/")
        return media_part("image" if is_image else "file", FORMAT, url, without(item, "url", "data"))
    if isinstance(item, dict) and "kind" in item:
        return Text(text) if (text := text_at(item, "content")) else unknown_part(FORMAT, item)
    return Text(as_string(item))


def _media_url(item: Any) -> str | None:
    match item:
        case {"kind": "binary", "media_type": str(media_type), "data": str(data)}:
            return f"data:{media_type};base64,{data.translate(_URL_SAFE)}"
        case {"kind": "image-url" | "audio-url" | "video-url" | "document-url", "url": str(url)}:
            return url
    return None
