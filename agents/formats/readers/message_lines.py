"""One conversation with a message on each line, in any dialect."""

from collections.abc import Iterator
from typing import Any

from agents.formats.readers.lists import read_conversation
from agents.formats.readers.values import content_key, text_at
from agents.formats.readers.wrappers import Conversation, is_message
from agents.formats.source import Source
from agents.formats.transcript import Setup, Transcript

_STRETCH_CHARACTERS = 1_000_000


def read(source: Source) -> Iterator[Transcript]:
    key, size = None, 0
    for messages, last in _runs(source):
        stretch = read_conversation(Conversation(messages))
        stretch.key = key = key or content_key(stretch, None)
        stretch.setups = {size + at: setup for at, setup in stretch.setups.items() if setup != Setup()}
        stretch.last = last
        size += len(stretch.entries)
        yield stretch


def _runs(source: Source) -> Iterator[tuple[list[Any], bool]]:
    """The messages in runs that can each be read alone, and whether the run is the last."""
    messages: list[Any] = []
    start = 0
    for record in source.records():
        # Responses has many kinds of item, which only their company shows to be items.
        if not is_message(record) and not (text_at(record, "type") or "").endswith(("_call", "_output")):
            source.set_aside("it is not a message")
            continue
        if source.characters - start > _STRETCH_CHARACTERS and messages and _is_edge(messages[-1], record):
            yield messages, False
            messages, start = [], source.characters
        messages.append(record)
    yield messages, True


def _is_edge(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """A cut before a reply parts no call from its result, and makes no system message an opening one."""
    return _is_from_model(after) and not _is_from_model(before)


def _is_from_model(message: dict[str, Any]) -> bool:
    kind = text_at(message, "role", "kind", "type") or ""
    if kind == "constructor":
        kind = text_at(message.get("kwargs"), "type") or ""
    return kind in ("assistant", "response", "ai", "reasoning") or kind.endswith("_call")
