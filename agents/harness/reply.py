"""A reply as it is recorded, whether a model or a person wrote it."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from agents import jsontext
from agents.errors import Refused
from agents.harness.turns import Turn, read_arguments, text_of
from agents.harness.validation import checked_turn

_SPELLED = re.compile(r"(\w+)\s*:?\s*(\{.*\})?", re.DOTALL)
_OTHER_SPELLINGS = {"args", "input", "parameters", "params"}


def read_reply(given: Any, name: str = "assistant") -> Turn:
    """An assistant turn whose calls all have a name, a distinct id and arguments."""
    if isinstance(given, str):
        return {"role": "assistant", "content": given}
    if not isinstance(given, dict):
        fault = "is required" if given is None else "must be a string or an object"
        raise Refused(f"{name} {fault}", field=name)
    reply = {"role": None} | {key: value for key, value in given.items() if value is not None}
    reply["role"] = "assistant"
    calls = reply.pop("toolCalls", [])
    if not isinstance(calls, list):
        raise Refused(f"{name}.toolCalls must be a list", field=f"{name}.toolCalls")
    if calls:
        reply["toolCalls"] = _read_calls(calls, f"{name}.toolCalls")
    return checked_turn(reply, name)


def with_spelled_call(reply: Turn, eligible: Collection[str], iteration: int) -> Turn:
    """Small models often write `complete {...}` as text instead of calling it. Take that as the call."""
    spelled = None if "toolCalls" in reply or not eligible else _SPELLED.match(text := text_of(reply).strip())
    if spelled and spelled.end() == len(text) and spelled[1] in eligible:
        with suppress(jsontext.BadJson):
            arguments = jsontext.parse(spelled[2] or "{}")
            call_id = f"text-fallback-{iteration}"
            return {**reply, "toolCalls": [{"id": call_id, "name": spelled[1], "arguments": arguments}]}
    return reply


def _read_calls(calls: list[Any], name: str) -> list[dict[str, Any]]:
    for index, call in enumerate(calls):
        if not isinstance(call, dict) or not isinstance(call.get("name"), str) or not call["name"].strip():
            raise Refused(f"{name}[{index}].name is required", field=f"{name}[{index}].name")
    ids = ["" if call.get("id") is None else jsontext.as_text(call["id"]) for call in calls]
    taken, seen = set(ids), Counter[str]()
    read = []
    for index, (call, call_id) in enumerate(zip(calls, ids, strict=True)):
        seen[call_id] += 1
        if not call_id.strip() or seen[call_id] > 1:
            call_id = f"step-{index}"
            while call_id in taken:
                call_id += "-2"
        if "arguments" not in call and (other := call.keys() & _OTHER_SPELLINGS):
            # Otherwise the tool would run with no arguments at all.
            path = f"{name}[{index}].{min(other)}"
            raise Refused(f"{path} is spelled arguments", field=path)
        rest = {key: value for key, value in call.items() if key not in ("id", "name", "arguments")}
        sent = call.get("arguments")
        read.append({"id": call_id, "name": call["name"], "arguments": read_arguments(sent), **rest})
        if _encoded_twice(sent) and isinstance(read[-1]["arguments"], dict) and "raw" not in call:
            read[-1]["raw"] = {"encodedTwice": sent}
    return read


def _encoded_twice(sent: Any) -> bool:
    return isinstance(sent, str) and sent.lstrip().startswith('"')
