"""Times, ids and messages, as logs of unknown quality spell them."""

import hashlib
from datetime import UTC, datetime
from typing import Any

from agents import jsontext
from agents.formats.transcript import Setup, Transcript, substance
from agents.formats.wire.anthropic.read import FINISH_REASONS
from agents.formats.wire.fields import Json, as_count, as_object, is_whole
from agents.formats.wire.reading import tokens_from, with_setup
from agents.harness.turns import Tokens, Turn, is_failure, result_of, text_of

SYSTEM_FIELDS = "system message"  # In a session's `raw`: what else the opening one held.

_FINISH_REASONS = FINISH_REASONS | {"stop": "stop", "completed": "stop", "tool_call": "tool_calls"}
_LAST_EPOCH_SECOND = 10**11  # A larger number is in milliseconds.


def text_at(source: Any, *keys: str) -> str | None:
    """The first of these fields that holds some text."""
    if isinstance(source, dict):
        for key in keys:
            if isinstance(value := source.get(key), str) and value:
                return value
    return None


def object_at(source: Any, *path: str) -> Json:
    for key in path:
        source = as_object(source).get(key)
    return as_object(source)


def without(source: Json, *known: str) -> Json:
    """The other fields, unless empty."""
    return {key: value for key, value in source.items() if key not in known and value not in _EMPTY}


_EMPTY: tuple[Any, ...] = (None, [], {})


def time_of(value: Any) -> int | None:
    """Epoch milliseconds, from ISO 8601 text (UTC unless it says otherwise) or an epoch number."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    if isinstance(value, int | float) and 0 < value < _LAST_EPOCH_SECOND * 1000:
        return round(value * 1000 if value < _LAST_EPOCH_SECOND else value)
    return None


def duration_of(seconds: Any) -> int | None:
    if isinstance(seconds, int | float) and 0 <= seconds < _LAST_EPOCH_SECOND:
        return round(seconds * 1000)
    return None


def tokens_of(input_: Any, output: Any, cache_read: Any = None, cache_write: Any = None) -> Tokens | None:
    """Usage whose `input_` includes the cached tokens, or None if nothing was measured."""
    if not is_whole(input_) and not is_whole(output):
        return None
    return tokens_from(as_count(input_), as_count(output), cache_read, cache_write)


def annotate(turn: Any, **facts: Any) -> None:
    """Put on a turn those facts that the source recorded."""
    for key, value in facts.items():
        if value is not None:
            turn[key] = value


def set_finish(reply: Turn, reason: str | None) -> None:
    """Frameworks pass on each provider's word for why a reply ended, or have one of their own."""
    if reason:
        reason = _FINISH_REASONS.get(reason.lower(), reason)
        reply["finishReason"] = "tool_calls" if reason == "stop" and "toolCalls" in reply else reason


def compaction(summary: str | None, created: int | None, kept: list[int] | None = None) -> Turn:
    """A compaction record. Without a summary, it is one that the source encrypted."""
    record: Turn = {"summary": summary or ""}
    annotate(record, created=created, kept=kept or None, unreadable=None if summary is not None else True)
    return record


def transcript_of(turns: list[Turn], setup: Setup) -> Transcript:
    """A session that has no key yet. Its opening system message stands in for a missing system prompt."""
    transcript = Transcript("", turns, {0: setup})
    if turns and "role" in turns[0]:
        found, transcript.entries = with_setup(turns, setup.system, [], {})
        setup.system = found.system
        if len(transcript.entries) < len(turns) and (rest := without({**turns[0]}, "role", "content")):
            transcript.raw[SYSTEM_FIELDS] = rest
    return transcript


def flag_failures(turns: list[Turn]) -> None:
    """For formats whose results cannot say that they failed, except in their text."""
    for turn in turns:
        if turn.get("role") == "tool" and is_failure(result_of(turn)):
            turn["isError"] = True


def mark_of(turn: Turn) -> int:
    """The same number for a turn wherever one log repeats it, with or without its details."""
    calls = [call["id"] or call["name"] for call in turn.get("toolCalls", ())]
    return hash((turn.get("role"), text_of(turn).strip(), *calls))


def parsed(value: Any) -> Any:
    """The value that some JSON text spells, and any other value as it is."""
    if not isinstance(value, str):
        return value
    try:
        return jsontext.parse(value)
    except jsontext.BadJson:
        return value


def digest(value: Any) -> str:
    return hashlib.blake2b(jsontext.canonical(value).encode(), digest_size=12).hexdigest()


def content_key(transcript: Transcript, own_id: str | None) -> str:
    """A key from what is said before the first reply, which stays the same as the session grows.

    Ids such as "1" recur from file to file, so they cannot be the whole key.
    """
    entries = transcript.entries
    end = next((i for i, entry in enumerate(entries) if entry.get("role") == "assistant"), len(entries))
    system = transcript.setups[0].system if 0 in transcript.setups else None
    opening: list[Any] = entries[: end or 1]
    if transcript.is_call:
        opening = [
            text_at(transcript.setups[0].settings, "model"),
            *(substance(turn).hex() for turn in opening),
        ]
    return "opening:" + digest([own_id, system, opening])


class Keys:
    """Numbers the sessions of a file that would otherwise share a key."""

    _REMEMBERED = 100_000

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}
        self._total = 0

    def distinct(self, key: str) -> str:
        self._total += 1
        if key not in self._uses and len(self._uses) >= self._REMEMBERED:
            return f"{key}@{self._total}"
        uses = self._uses[key] = self._uses.get(key, 0) + 1
        return key if uses == 1 else f"{key}#{uses}"
