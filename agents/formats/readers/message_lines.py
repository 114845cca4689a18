"""Conversations with a message on each line, in any dialect. Lines may name their session."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agents.formats.readers import threads
from agents.formats.readers.lists import read_conversation
from agents.formats.readers.values import content_key, text_at
from agents.formats.readers.wrappers import ID_KEYS, Conversation, is_message
from agents.formats.source import Source
from agents.formats.transcript import Setup, Transcript


@dataclass
class _Session:
    own_id: str | None
    key: str | None = None
    size: int = 0
    setup: Setup = field(default_factory=Setup)
    messages: list[Any] = field(default_factory=list)
    characters: int = 0  # Of those messages.

    def take(self, last: bool) -> Transcript:
        stretch = read_conversation(Conversation(self.messages))
        stretch.key = self.key = self.key or content_key(stretch, self.own_id)
        found, stretch.setups, stretch.last = stretch.setups, {}, last
        for at, setup in found.items():
            # Only the first stretch has the opening system prompt in it.
            if not self.size or (at and setup != self.setup):
                stretch.setups[self.size + at] = self.setup = setup
        self.size += len(stretch.entries)
        self.messages, self.characters = [], 0
        return stretch


def read(source: Source) -> Iterator[Transcript]:
    last_lines = _last_lines(source)
    sessions: dict[str | None, _Session] = {}
    own_id, characters = None, 0
    for record in source.records():
        if not _is_item(record):
            source.set_aside("it is not a message")
            continue
        own_id = text_at(record, *ID_KEYS) or own_id if last_lines else None
        if (session := sessions.get(own_id)) is None:
            session = sessions[own_id] = _Session(own_id)
        elif session.characters > threads.STRETCH_CHARACTERS and _is_edge(session.messages[-1], record):
            yield session.take(last=False)
        session.messages.append(record)
        session.characters += source.characters - characters
        characters = source.characters
        if last_lines.get(own_id) == source.line:
            yield sessions.pop(own_id).take(last=True)
    yield from (session.take(last=True) for session in sessions.values())


def _last_lines(source: Source) -> dict[str | None, int]:
    """Where each session ends, if the messages name theirs."""
    last_lines: dict[str | None, int] = {}
    own_id = None
    for record in filter(_is_item, source.preview()):
        if (own_id := text_at(record, *ID_KEYS) or own_id) is None:
            break
        last_lines[own_id] = source.line
    return last_lines


def _is_item(record: Any) -> bool:
    """Responses has many kinds of item, which only their company shows to be items."""
    return is_message(record) or (text_at(record, "type") or "").endswith(("_call", "_output", "compaction"))


def _is_edge(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """A cut before a reply parts no call from its result, and makes no system message an opening one."""
    return _is_from_model(after) and not _is_from_model(before)


def _is_from_model(message: dict[str, Any]) -> bool:
    kind = text_at(message, "role", "kind", "type") or ""
    if kind == "constructor":
        kind = text_at(message.get("kwargs"), "type") or ""
    return kind in ("assistant", "response", "ai", "reasoning") or kind.endswith("_call")
