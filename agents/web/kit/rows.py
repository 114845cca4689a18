"""Turns as the rows of a transcript: a reply's row holds its calls, each with its result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils.safestring import SafeString

from agents import jsontext
from agents.harness.turns import Part, ToolCall, Turn, is_record, result_of, text_of
from agents.outbound import prices
from agents.web.kit import markup
from agents.web.kit.fields import text_or_json

BRIEF = 2_000  # Characters of each value in a transcript. Prose gets three times that.
WHOLE = 400_000
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_LARGEST_INLINE_IMAGE = 200_000
# The arguments that say most about a call, in the order in which they are looked for.
_TELLING = ("command", "cmd", "path", "file_path", "query", "pattern", "url", "description", "message")


@dataclass
class Shown:
    """One turn. Only a stored turn has an index."""

    turn: Turn
    index: int | None = None
    clipped: bool = False  # `turn` is the store's short copy.
    room: int = markup.ROOM

    @cached_property
    def content(self) -> Any:
        content = result_of(self.turn)
        return text_or_json(content) if isinstance(content, str) else content

    @cached_property
    def value(self) -> markup.Value:
        return markup.Value(self.content, self.room)

    @property
    def thoughts(self) -> list[str]:
        return [
            part.get("text", "")[: 3 * self.room] for part in self._parts if part.get("type") == "thinking"
        ]

    @property
    def attachments(self) -> list[dict[str, Any]]:
        return [
            {"part": part, "number": number, "src": self._image(part, number)}
            for number, part in enumerate(self._parts)
            if part.get("type") != "thinking"
        ]

    @property
    def _parts(self) -> list[Part]:
        return self.turn.get("parts", [])[:40]

    def _image(self, part: Part, number: int) -> str | None:
        if not is_image(part):
            return None
        if self.index is not None:
            return f"turns/{self.index}/images/{number}/"
        fits = 0 < len(part.get("data", "")) <= _LARGEST_INLINE_IMAGE
        return f"data:{part['mediaType']};base64,{part['data']}" if fits else None


@dataclass
class Line:
    """A call and its result. Either may be unknown."""

    call: ToolCall | None
    result: Shown | None
    room: int

    @property
    def name(self) -> str:
        return (self.call["name"] if self.call else self.result and self.result.turn.get("name")) or "result"

    @property
    def telling(self) -> str:
        return telling(self.call["arguments"]) if self.call else ""

    @cached_property
    def arguments(self) -> markup.Value | None:
        return self.call and markup.Value(self.call["arguments"], self.room)

    @property
    def failed(self) -> bool:
        return bool(self.result and self.result.turn.get("isError"))

    @property
    def reason(self) -> str:
        return one_line(text_of(self.result.turn), 240) if self.result else ""

    @property
    def cut(self) -> bool:
        result = self.result
        return bool(
            (self.arguments and self.arguments.cut) or (result and (result.clipped or result.value.cut))
        )


@dataclass
class Row(Shown):
    lines: list[Line] = field(default_factory=list)
    count: int = 1  # How many turns it holds.
    number: int | None = None  # What the row is labelled with.

    @property
    def end(self) -> int:
        return (self.index or 0) + self.count

    @property
    def role(self) -> str:
        return "record" if is_record(self.turn) else self.turn["role"]

    @property
    def tone(self) -> str:
        return self.role if self.role in ("user", "assistant", "tool", "record") else "system"

    @cached_property
    def text(self) -> str:
        return "" if self.role == "tool" else text_of(self.turn)

    @property
    def gist(self) -> str:
        return one_line(self.text, 100)

    @cached_property
    def body(self) -> SafeString:
        if self._structured:
            return self.value.html
        return self.verbatim if self.tone == "system" else markup.markdown(self.text[: 3 * self.room])

    @property
    def verbatim(self) -> SafeString:
        return markup.Value(self.text, 3 * self.room).html

    @property
    def _structured(self) -> bool:
        return not isinstance(self.content, str)

    @property
    def long(self) -> bool:
        return self.room < WHOLE and (len(self.text) > 1400 or self.text.count("\n") > 18)

    @property
    def cut(self) -> bool:
        over = self.value.cut if self._structured else len(self.text) > 3 * self.room
        return self.role != "tool" and (self.clipped or over)

    @property
    def waiting(self) -> bool:
        return any(line.result is None for line in self.lines)

    @property
    def cost(self) -> float | None:
        return prices.cost(self.turn.get("model"), self.turn.get("tokens"))


def rows_of(turns: Iterable[Turn], first: int | None = None, room: int = markup.ROOM) -> list[Row]:
    """Rows for turns that are not stored, numbered from `first` if that is given."""
    return group((Shown(turn, room=room) for turn in turns), first)


def group(turns: Iterable[Shown], first: int | None = None) -> list[Row]:
    rows: list[Row] = []
    for position, shown in enumerate(turns):
        turn = shown.turn
        if turn.get("role") == "tool" and rows and (line := _asking(rows[-1], turn)):
            line.result = shown
            rows[-1].count += 1
            continue
        calls = turn.get("toolCalls", [])
        room = max(shown.room // (len(calls) // 8 + 1), 200)
        lines = [Line(call, None, room) for call in calls]
        if turn.get("role") == "tool":
            lines = [Line(None, shown, room)]
        number = shown.index if first is None else first + position
        rows.append(Row(turn, shown.index, shown.clipped, shown.room, lines, number=number))
    return rows


def _asking(row: Row, result: Turn) -> Line | None:
    unanswered = (line for line in row.lines if line.result is None)
    return next((line for line in unanswered if line.call and line.call["id"] == result.get("id")), None)


def telling(arguments: Any) -> str:
    if isinstance(arguments, dict):
        named = next((arguments[key] for key in _TELLING if arguments.get(key)), None)
        values = [named] if named else list(arguments.values())[:4]
        return one_line("  ".join(jsontext.as_text(value)[:120] for value in values), 120)
    return one_line(jsontext.as_text(arguments), 120)


def one_line(text: str, length: int) -> str:
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else line[:length] + "…"


def is_image(part: Part) -> bool:
    """Only formats that hold no script, and never one that would have to be fetched."""
    return part.get("type") == "image" and part.get("mediaType") in _IMAGES and "url" not in part
