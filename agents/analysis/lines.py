"""A turn in a line or a few, for lists that must stay small."""

from typing import NotRequired

from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.facts import role_of
from agents.harness.turns import Turn, text_of


class Line(TypedDict):
    role: str
    text: str
    index: NotRequired[int]
    characters: NotRequired[int]  # Of the whole text, where `text` is only its start.
    tool: NotRequired[str]
    failed: NotRequired[bool]
    added: NotRequired[str]  # Why it is in a prompt, though no one wrote it.


def line(turn: Turn, length: int, index: int | None = None) -> Line:
    text = spelled_out(turn)
    shown: Line = {"role": role_of(turn), "text": clip(text, length)}
    if index is not None:
        shown = {"index": index, **shown}
    if len(text) > length:
        shown["characters"] = len(text)
    if turn.get("role") == "tool" and turn.get("name"):
        shown["tool"] = clip(turn["name"], 80)
    if turn.get("isError") is True:
        shown["failed"] = True
    if turn.get("added"):
        shown["added"] = clip(turn["added"], 200)
    return shown


def spelled_out(turn: Turn) -> str:
    """All that a model reads in a turn, with a line for each call and attachment."""
    said = [text_of(turn)]
    said += [f"→ {call['name']} {jsontext.as_text(call['arguments'])}" for call in turn.get("toolCalls", ())]
    for part in turn.get("parts", ()):
        size = f"{len(part['data']) * 3 // 4:,} bytes" if part.get("data") else ""
        said.append(f"[{part.get('type')}] {part.get('text') or size or part.get('url', '')}".rstrip())
    return "\n".join(filter(None, said))


def clip(text: str, length: int) -> str:
    return jsontext.printable(text if len(text) <= length else text[:length] + "…")
