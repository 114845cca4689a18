"""A prompt as templates/prompt/view.html shows it, reading only the messages that are in view."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, cast

from django.db.models.functions import Coalesce

from agents import jsontext
from agents.errors import Refused
from agents.harness.conversation import Conversation, shown
from agents.harness.identity import Identity
from agents.harness.turns import ToolDefinition, Turn
from agents.models import Entry
from agents.store import entries
from agents.store.history import History
from agents.web.kit.rows import BRIEF, Row, Shown, group

_WINDOW = 16
_CLIPPED = "venue.clipped"  # Marks a short copy on its way through the conversation.
_BANDS = {
    "head": "System prompt",
    "live": "Pinned context",
    "conversation": "Conversation",
    "toolLoop": "This cycle",
}


@dataclass(frozen=True)
class Band:
    title: str
    rows: list[Row]
    new: bool


def prompt_view(folded: dict[str, Any], more: str = "", before: str = "", new: int = 0) -> dict[str, Any]:
    """The template's `prompt`, from what `prompts.fold` gives. The last `new` turns are marked.

    `more` is a URL whose view answers with prompt/earlier.html, passing on its `before` parameter.
    """
    lead, facts, history = folded["before"], folded["facts"], folded["history"]
    total = len(lead) + history["count"] + len(folded["after"])
    messages, end, entry = _window(folded, *_read_cursor(before, total, history))
    start = end - len(messages)
    marks = facts.get("marks") or {"head": len(lead), "conversation": total}
    fresh = range(marks.get("toolLoop", total) - new, marks.get("toolLoop", total))
    budget = facts.get("budget")
    return {
        "total": total,
        "lead": _bands(lead[:40], 0, marks, fresh),
        "bands": _bands(messages, start, marks, fresh),
        "earlier": start - len(lead),
        "more": more and f"{more}{'&' if '?' in more else '?'}before={start}-{entry}",
        "raw": [*map(shown, lead), *map(shown, messages)],
        "tools": folded["tools"],
        "settings": folded["settings"],
        "facts": facts,
        "percent": budget and round(100 * budget["used"] / budget["bytes"]),
    }


def unstored(
    messages: Sequence[Turn], tools: Sequence[ToolDefinition] = (), settings: dict[str, Any] | None = None
) -> dict[str, Any]:
    """What `prompt_view` takes, for messages that are all in hand."""
    lead = 1 if messages and messages[0]["role"] == "system" else 0
    return {
        "before": messages[:lead],
        "history": {"spans": [], "count": 0, "identity": None},
        "after": messages[lead:],
        "tools": tools,
        "settings": settings or {},
        "facts": {},
    }


def _read_cursor(before: str, total: int, history: dict[str, Any]) -> tuple[int, int]:
    """The message and the stored entry at which a window ends."""
    stored = len(History.of(history["spans"])) if history["count"] else 0
    if not before:
        return total, stored
    if not (cursor := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", before)):
        raise Refused("before must be two numbers joined by a hyphen", field="before")
    return min(int(cursor[1]), total), min(int(cursor[2]), stored)


def _window(folded: dict[str, Any], end: int, entry: int) -> tuple[list[Turn], int, int]:
    """The messages just before `end`, that same end, and the entry at which the next window ends."""
    unstored_end = max(end - len(folded["before"]) - folded["history"]["count"], 0)
    messages = folded["after"][max(unstored_end - 3 * _WINDOW, 0) : unstored_end]
    if entry and len(messages) == unstored_end:
        stored, entry = _stored(folded["history"], entry)
        messages = stored + messages
    return messages, end, entry


def _stored(history: dict[str, Any], end: int) -> tuple[list[Turn], int]:
    """A reply closes whatever was open before it, so a window that starts at one reads as in the whole."""
    whole, start = History.of(history["spans"]), max(end - 2 * _WINDOW, 0)
    previews = entries.previews(whole, range(start, end))
    turns = [cast(Turn, {**each.turn, _CLIPPED: True}) if each.clipped else each.turn for each in previews]
    replies = [position for position, turn in enumerate(turns) if turn.get("role") == "assistant"]
    if start and replies:
        skipped = max((position for position in replies if position <= _WINDOW), default=replies[0])
        turns, start = turns[skipped:], start + skipped
    opening = Conversation(history["identity"] and Identity(*history["identity"]))
    if opening.identity and history["count"] != len(whole):
        opening = opening.add(_last_speaker(whole[:start]))
    conversation = opening.add(turns)
    closed = conversation if end == len(whole) else conversation.closed()
    return closed.messages[len(opening.messages) :], start


def _last_speaker(history: History) -> list[Turn]:
    """A message is attributed only when its sender differs from the one before."""
    for first, end in reversed(history.spans):
        spoken = Entry.objects.filter(id__gte=first, id__lt=end, kind="user", body__contains='"caller":')
        for (text,) in spoken.order_by("-id").values_list(Coalesce("brief", "body"))[:_WINDOW]:
            if (turn := cast(Turn, jsontext.loads(text))).get("caller"):
                return [turn]
    return []


def _bands(messages: Sequence[Turn], start: int, marks: dict[str, int], fresh: range) -> list[Band]:
    def band_of(position: int) -> tuple[str, bool]:
        title = next((_BANDS[name] for name in _BANDS if position < marks.get(name, 0)), "Closing notes")
        return title, position in fresh

    bands = []
    for (title, new), run in groupby(range(start, start + len(messages)), band_of):
        positions = list(run)
        turns = (messages[position - start] for position in positions)
        drawn = (Shown(turn, None, _CLIPPED in turn, 2 * BRIEF) for turn in turns)
        bands.append(Band(title, group(drawn, positions[0]), new))
    return bands
