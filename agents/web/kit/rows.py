"""Turns as the rows of a transcript: a reply's row holds its calls, each with its result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils.safestring import SafeString

from agents import jsontext
from agents.harness.turns import Part, ToolCall, Turn, is_record, result_of, text_of
from agents.outbound import prices
from agents.web.kit import markup, wording
from agents.web.kit.fields import text_or_json

BRIEF = 2_000  # Characters of each value in a transcript. Prose gets three times that.
WHOLE = 400_000
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_LARGEST_INLINE_IMAGE = 200_000
_BADGES = (
    ("source", "written", ("warn", "written by hand")),
    ("source", "replayed", ("", "replayed")),
    ("finishReason", "length", ("warn", "cut off at the token limit")),
    ("finishReason", "partial", ("warn", "partial")),
    ("isError", True, ("bad", "error")),
)
# The arguments that say most about a call, in the order in which they are looked for.
_TELLING = ("command", "cmd", "path", "file_path", "query", "pattern", "url", "description", "message")


@dataclass
class Shown:
    """One turn. Only a stored turn has an index."""

    turn: Turn
    index: int | None = None
    clipped: bool = False  # `turn` is the store's short copy.
    room: int = markup.ROOM
    size: int | None = None  # Of the whole stored turn, in bytes.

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
        return telling(self.call["arguments"]) if self.call else self.reason

    @property
    def ms(self) -> str:
        return wording.duration(self.result and self.result.turn.get("ms"))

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

    @property
    def size(self) -> int | None:
        """Of the result, if that is what was cut."""
        result = self.result
        return result.size if result and (result.clipped or result.value.cut) else None


@dataclass
class Row(Shown):
    lines: list[Line] = field(default_factory=list)
    count: int = 1  # How many turns it holds.
    number: int | None = None  # What the row is labelled with.
    archived: bool = False
    kept: list["Row"] = field(default_factory=list)  # Of a compaction: turns that stayed in the prompt.

    @property
    def end(self) -> int:
        return (self.index or 0) + self.count

    @property
    def role(self) -> str:
        return "record" if is_record(self.turn) else self.turn["role"]

    @property
    def tone(self) -> str:
        spoken = self.role in ("user", "assistant", "tool", "record") and self.turn.get("source") != "harness"
        return self.role if spoken else "system"

    @property
    def badges(self) -> list[tuple[str, str]]:
        turn: Any = self.turn
        found = (
            [] if self.role == "tool" else [said for key, value, said in _BADGES if turn.get(key) == value]
        )
        if self.role == "user" and self.tone == "system":
            found.append(("", "added by its harness"))
        return [*found, ("warn", turn["added"])] if "added" in turn else found

    @property
    def facts(self) -> list[str]:
        model, tokens = self.turn.get("model"), self.turn.get("tokens")
        cost = prices.cost(model, tokens)
        used = (
            tokens
            and f"{wording.count(tokens.get('input', 0))} in, {wording.count(tokens.get('output', 0))} out"
        )
        facts = (
            model and model[:32],
            wording.duration(self.turn.get("ms")),
            used,
            cost and wording.dollars(cost),
        )
        return [fact for fact in facts if isinstance(fact, str) and fact]

    @cached_property
    def text(self) -> str:
        return "" if self.role == "tool" else text_of(self.turn)

    @property
    def gist(self) -> str:
        return one_line(self.text, 100)

    @cached_property
    def body(self) -> SafeString:
        return self.value.html if self._structured else markup.markdown(self.text[: 3 * self.room])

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
        over = len(self.text) > 3 * self.room or (self._structured and self.value.cut)
        return self.role != "tool" and (self.clipped or over)

    @property
    def waiting(self) -> bool:
        return any(line.result is None for line in self.lines)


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
        rows.append(Row(turn, shown.index, shown.clipped, shown.room, shown.size, lines, number=number))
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
