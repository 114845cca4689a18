"""What the demo's scripted models share: reading a prompt and writing a reply."""

from typing import Any

from agents.harness.request import ModelRequest
from agents.harness.turns import Turn, arguments_object, result_of, text_of


def said_by(request: ModelRequest, role: str) -> list[str]:
    return [text_of(message) for message in request.messages if message["role"] == role]


def values_read(request: ModelRequest) -> dict[str, dict[str, Any]]:
    """By workspace path, each object that the prompt shows was read. Any other result gives an empty one."""
    paths, values = {}, {}
    for message in request.messages:
        for call in message.get("toolCalls", ()):
            if call["name"] == "covia_read":
                paths[call["id"]] = str(arguments_object(call).get("path"))
        if path := paths.get(message.get("id", "")):
            result = result_of(message)
            value = result.get("value") if isinstance(result, dict) else None
            values[path] = value if isinstance(value, dict) else {}
    return values


def reply(request: ModelRequest, text: str, *calls: tuple[str, dict[str, Any]]) -> Turn:
    turn: Turn = {"role": "assistant", "content": text}
    if calls:
        turn["toolCalls"] = [
            {"id": f"call-{len(request.messages)}-{number}", "name": name, "arguments": arguments}
            for number, (name, arguments) in enumerate(calls)
        ]
    return turn


def read(path: str) -> tuple[str, dict[str, Any]]:
    return "covia_read", {"path": path}
