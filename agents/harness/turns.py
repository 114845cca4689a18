"""Turns: the one shape that every session, prompt and format is made of."""

from collections.abc import Iterable
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from agents import jsontext

MEDIA = ("image", "file")  # The types of part that are attachments.


class ToolCall(TypedDict):
    id: str
    name: str
    # An object wherever the model's text could be read as one; else exactly what the model sent.
    arguments: Any
    raw: NotRequired[dict[str, Any]]


class Tokens(TypedDict, total=False):
    """Measured usage. `input` includes the cached tokens; cache counts appear only above 0."""

    input: int
    output: int
    total: int
    cacheRead: int
    cacheWrite: int


class Part(TypedDict, total=False):
    """Something in a turn besides its text and calls."""

    type: str  # "thinking", "image", "file", "text" or "unknown"
    text: str  # Empty for thinking that is encrypted or redacted.
    mediaType: str
    data: str  # base64
    url: str
    format: str  # The wire format that `raw` goes back to.
    raw: Any


class Turn(TypedDict, total=False):
    """One entry of a history: a plain turn, which has a `role`, or a compaction record, which has none."""

    role: str  # "user", "assistant", "tool" or "system"; an import keeps any other
    content: Any
    structuredContent: Any
    toolCalls: list[ToolCall]
    id: str
    name: str
    isError: bool
    parts: list[Part]
    raw: dict[str, Any]  # What was recorded and has no other place.
    ts: int
    ms: int
    source: str
    caller: str
    jobId: str
    model: str
    tokens: Tokens
    finishReason: str
    subagent: str  # On a tool turn: the session in which a subagent worked out this result.
    added: str  # On a prompt message that no one wrote: why the harness put it there.

    summary: str
    turns: int  # Plain turns before the record, at any depth.
    created: int
    kept: list[int]  # Indexes of earlier turns that stay in the prompt, after the summary.
    unreadable: bool  # The source encrypted the summary.
    silent: bool  # It adds nothing to the prompt: the recorded program sent any summary as a turn.
    items: list[Any]  # Only in an export: the entries that the record replaced.


class ToolDefinition(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]
    raw: NotRequired[dict[str, Any]]
    inferred: NotRequired[bool]  # Guessed from the calls of a session that recorded no definitions.


def is_record(entry: Turn) -> bool:
    return "role" not in entry


def media_of(turn: Turn) -> list[Part]:
    return [part for part in turn.get("parts", ()) if part.get("type") in MEDIA]


def text_of(turn: Turn) -> str:
    """What a turn says, as text: a record's summary, or its content with JSON for anything not a string."""
    value = turn.get("summary") if is_record(turn) else turn.get("structuredContent", turn.get("content"))
    return "" if value is None else jsontext.as_text(value)


def is_failure(result: Any) -> bool:
    if isinstance(result, dict):
        return result.get("isError") is True
    return isinstance(result, str) and result.startswith("Error:")


def tool_turn(call_id: str, name: str, result: Any) -> Turn:
    turn: Turn = {"role": "tool", "id": call_id, "name": name}
    if result is None or isinstance(result, dict | list):
        turn["structuredContent"] = {} if result is None else result
    else:
        turn["content"] = jsontext.as_text(result)
    if is_failure(result):
        turn["isError"] = True
    return turn


def result_of(turn: Turn) -> Any:
    return turn.get("structuredContent", turn.get("content", ""))


def read_arguments(sent: Any) -> Any:
    """Arguments as an object if they are one, as JSON text once or twice over; else unchanged."""
    value = sent
    for _ in range(2):
        if not isinstance(value, str) or not value.strip():
            break
        try:
            value = jsontext.parse(value)
        except jsontext.BadJson:
            return sent
    if value is None or (isinstance(value, str) and not value.strip()):
        return {}
    return value if isinstance(value, dict) else sent


def arguments_object(call: ToolCall) -> dict[str, Any]:
    """Providers refuse a history whose arguments are not an object, so broken ones are quoted in one."""
    arguments = call["arguments"]
    return arguments if isinstance(arguments, dict) else {"unparsedArguments": arguments}


def sum_tokens(counts: Iterable[Tokens | None]) -> Tokens | None:
    """The total of what was measured, or None if nothing was."""
    measured = [cast(dict[str, int], count) for count in counts if count]
    if not measured:
        return None
    total = {key: sum(count.get(key, 0) for count in measured) for key in ("input", "output")}
    total["total"] = sum(c.get("total", c.get("input", 0) + c.get("output", 0)) for c in measured)
    for key in ("cacheRead", "cacheWrite"):
        if cached := sum(count.get(key, 0) for count in measured):
            total[key] = cached
    return cast(Tokens, total)
