"""Tool calls and their results, as every format has them."""

import json
from collections import deque
from collections.abc import Callable
from typing import Any

from agents import jsontext
from agents.formats.wire.blocks import Block, turn_from
from agents.formats.wire.fields import Json, as_string, keep
from agents.harness.turns import ToolCall, Turn, arguments_object, read_arguments


def read_call(call_id: Any, name: Any, sent: Any, format_: str, fields: Json) -> ToolCall:
    call: ToolCall = {"id": as_string(call_id), "name": as_string(name), "arguments": read_arguments(sent)}
    if isinstance(sent, str) and isinstance(call["arguments"], dict):
        _keep_spelling(call, sent)
    keep(call, format_, fields)
    return call


def _keep_spelling(call: ToolCall, sent: str) -> None:
    """Nearly all argument text is compact or has a space after each separator, which needs no copy."""
    if sent == jsontext.dumps(call["arguments"]):
        return
    if sent == _spaced(call["arguments"]):
        keep(call, "spaced", True)
    else:
        call["raw"] = {"arguments": sent}


def _spaced(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def arguments_text(call: ToolCall) -> str:
    """The arguments as the text of a JSON object, spelled as recorded where that was one."""
    arguments = arguments_object(call)
    if raw := call.get("raw"):
        if raw.get("spaced"):
            return _spaced(arguments)
        if spells(raw.get("arguments"), arguments):
            return str(raw["arguments"])
    return jsontext.dumps(arguments)


def spells(text: Any, arguments: Any) -> bool:
    """Whether the text is these arguments, encoded once."""
    if not isinstance(text, str) or not text.lstrip().startswith("{"):
        return False
    return jsontext.dumps(read_arguments(text)) == jsontext.dumps(arguments)


def read_result(call_id: Any, output: Any, read_block: Callable[[Any], Block]) -> Turn:
    """A tool turn from text, from content blocks, or from any other JSON that a log put there."""
    if isinstance(output, list) and output and all(map(_is_block, output)):
        turn = turn_from("tool", [read_block(block) for block in output])
    elif output and isinstance(output, dict | list):
        turn = {"role": "tool", "structuredContent": output}
    else:
        turn = {"role": "tool", "content": as_string(output)}
    turn["id"] = as_string(call_id)
    return turn


_BLOCK_TYPES = (
    *("text", "image", "document", "search_result", "tool_reference", "browser_state"),
    *("image_url", "file", "input_text", "output_text", "input_image", "input_file"),
)


def _is_block(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") in _BLOCK_TYPES


def name_results(turns: list[Turn]) -> list[Turn]:
    """Give each tool turn, in place, the id and name of the earliest unanswered call that it can answer.

    A result or a call without an id is paired by position, within the latest batch of calls.
    """
    names: dict[str, str] = {}
    waiting: deque[ToolCall] = deque()
    for turn in turns:
        if calls := turn.get("toolCalls"):
            waiting = deque(calls)
            names.update((call["id"], call["name"]) for call in calls)
        elif turn.get("role") == "tool":
            if call := _answered(turn, waiting):
                waiting.remove(call)
                turn["id"] = call["id"] = call["id"] or turn.get("id", "")
                turn["name"] = call["name"]
            else:
                turn.setdefault("name", names.get(turn.get("id", ""), ""))
    return turns


def _answered(result: Turn, waiting: deque[ToolCall]) -> ToolCall | None:
    if result_id := result.get("id"):
        matches = (call for wanted in (result_id, "") for call in waiting if call["id"] == wanted)
        return next(matches, None)
    named = (call for call in waiting if call["name"] == result.get("name"))
    return next(named, waiting[0] if waiting else None)
