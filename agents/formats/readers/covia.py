"""The history of a session on a Covia venue, whose turns have the shape of Venue's own."""

from typing import Any

from agents.formats import nesting
from agents.formats.readers.values import transcript_of
from agents.formats.readers.wrappers import Conversation
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.fields import as_count, as_list, as_object
from agents.harness.turns import read_arguments

FORMAT = "covia"

_OWN_KEYS = frozenset(("toolCalls", "structuredContent", "jobId", "caller"))


def recognises(conversation: Conversation) -> bool:
    return "contextStart" in conversation.wrapper or any(map(_is_own, conversation.messages))


def _is_own(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    if "role" not in entry:
        return "summary" in entry and "turns" in entry
    return not _OWN_KEYS.isdisjoint(entry) or entry.get("source") == "transition"


def read(conversation: Conversation) -> Transcript:
    page = conversation.wrapper
    entries: list[Any] = [_read_entry(entry) for entry in nesting.flatten(conversation.messages)]
    start, size = as_count(page.get("start")), as_count(page.get("size"))
    # In a history every system message is a turn with an index, which `kept` relies on.
    transcript = Transcript("", entries) if "contextStart" in page else transcript_of(entries, Setup())
    transcript.raw |= page
    transcript.program = "covia"
    for entry in entries:
        if start and "kept" in entry:
            entry["kept"] = [
                index - start for index in map(as_count, as_list(entry["kept"])) if index >= start
            ]
    if size > len(entries):
        shown = f"entries {start} to {start + len(entries) - 1} of {size}"
        transcript.warnings.append(f"this page of the history holds only {shown}")
    return transcript


def _read_entry(entry: Any) -> Any:
    if not isinstance(entry, dict) or not ("role" in entry or "summary" in entry):
        return {"role": "unknown", "content": entry}
    for call in map(as_object, as_list(entry.get("toolCalls"))):
        call["arguments"] = read_arguments(call.get("arguments"))
    return entry
