"""An entry's row: its exact JSON, and the few facts that lists and pages need without reading it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F
from django.db.models.functions import Coalesce

from agents import jsontext
from agents.analysis.lines import Line, line
from agents.harness.turns import ToolCall, Turn, is_record, text_of
from agents.models import Entry
from agents.store.history import History

_LARGE = 12_000  # Bytes of JSON above which a clipped copy is kept.
_BRIEF = 6_000  # About how many characters that copy holds.


@dataclass(frozen=True)
class Preview:
    index: int
    turn: Turn
    size: int  # Of the whole turn, in bytes.
    clipped: bool

    def line(self, length: int) -> Line:
        shown = line(self.turn, length, self.index)
        return {**shown, "characters": self.size} if self.clipped else shown


def row_for(entry_id: int, entry: Turn) -> Entry:
    body = jsontext.encode(entry)
    return Entry(
        id=entry_id,
        kind=kind_of(entry),
        failed=entry.get("isError") is True,
        size=len(body),
        usage=[entry.get("model", ""), entry["tokens"]] if entry.get("tokens") else None,
        calls=" ".join(map(signature, entry.get("toolCalls", ()))) or None,
        brief=jsontext.dumps(clipped(entry)) if len(body) > _LARGE else None,
        body=body.decode(),
    )


def previews(history: History, indexes: Sequence[int]) -> Iterator[Preview]:
    """Those entries in bounded bytes, however large they are. Indexes past the end give nothing."""
    rows = history.pick(indexes).columns("size", Coalesce("brief", "body"))
    for index, (size, text) in zip(indexes, rows, strict=False):
        yield Preview(index, jsontext.loads(text), size, size > _LARGE)


def nearest_failure(history: History, last: bool = False) -> int | None:
    """The index of the first failed entry, or of the last."""
    for first, end in reversed(history.spans) if last else history.spans:
        failed = Entry.objects.filter(id__gte=first, id__lt=end, failed=True).order_by(
            "-id" if last else "id"
        )
        if found := failed.values_list("id", flat=True).first():
            return history.index_of(found)
    return None


def failure_places(history: History, places: int) -> set[int]:
    """Which of that many equal stretches of a history hold a failed entry."""
    found, before = set(), 0
    for first, end in history.spans:
        failed = Entry.objects.filter(id__gte=first, id__lt=end, failed=True)
        place = (F("id") - first + before) * places / len(history)
        found |= set(failed.annotate(place=place).values_list("place", flat=True).distinct())
        before += end - first
    return found


def kind_of(entry: Turn) -> str:
    if is_record(entry):
        return "record"
    if entry["role"] == "assistant":
        return "assistant" if entry.get("toolCalls") or not text_of(entry).strip() else "answer"
    return entry["role"] if entry["role"] in ("user", "tool") else "system"


def signature(call: ToolCall) -> str:
    """Equal for calls with the same name and arguments."""
    return hashlib.blake2s(
        jsontext.canonical([call["name"], call["arguments"]]).encode(), digest_size=6
    ).hexdigest()


def clipped(turn: Turn) -> Turn:
    """A turn of the same shape with its long values cut short, and without `raw` or media."""
    brief: Any = {key: _clip(value, _BRIEF // 2) for key, value in turn.items() if key != "raw"}
    if calls := turn.get("toolCalls"):
        room = _BRIEF // len(calls)
        brief["toolCalls"] = [
            {"id": call["id"][:200], "name": call["name"][:200], "arguments": _clip(call["arguments"], room)}
            for call in calls[:100]
        ]
    if parts := turn.get("parts"):
        brief["parts"] = [
            {key: _clip(value, _BRIEF // 6) for key, value in part.items() if key not in ("raw", "data")}
            for part in parts[:12]
        ]
    result: Turn = brief
    return result


def _clip(value: Any, room: int) -> Any:
    """Each container shares its room among its first members, so the result is about `room` in size."""
    if isinstance(value, str):
        return value if len(value) <= max(room, 40) else value[: max(room, 40)] + "…"
    if not isinstance(value, dict | list) or not value:
        return value
    count = min(len(value), room // 100 + 1)
    if room < 20:
        return "…"
    if isinstance(value, list):
        return [_clip(item, room // count - 10) for item in value[:count]]
    return {key[:100]: _clip(value[key], room // count - 10) for key in list(value)[:count]}
