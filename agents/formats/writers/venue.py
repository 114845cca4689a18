"""Venue's own export, which loses nothing."""

from collections.abc import Iterable
from typing import Any

from agents.formats.readers.venue import FORMAT, VERSION
from agents.harness.turns import Turn, is_record


def document(agent: dict[str, Any], session: dict[str, Any], entries: Iterable[Turn]) -> dict[str, Any]:
    conversation: list[Any] = []
    for entry in entries:
        if is_record(entry):
            conversation = [{**entry, "items": conversation}]
        else:
            conversation.append(entry)
    session = {**session, "conversation": conversation}
    return {"format": FORMAT, "version": VERSION, "agent": agent, "session": session}
