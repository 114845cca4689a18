"""Files that hold lists of messages: one list, several, or one on each line."""

from collections.abc import Iterator
from typing import Protocol

from agents.formats import titles
from agents.formats.readers import (
    anthropic,
    call_logs,
    covia,
    langchain,
    openai_chat,
    openai_responses,
    openhands,
    pydantic_ai,
)
from agents.formats.readers.snapshots import merged
from agents.formats.readers.values import content_key
from agents.formats.readers.wrappers import Conversation, find
from agents.formats.shapes import mend_entry
from agents.formats.source import Source
from agents.formats.transcript import Setup, Transcript
from agents.harness.turns import Turn, is_record


class Dialect(Protocol):
    """A module that reads one spelling of a list of messages."""

    FORMAT: str

    def recognises(self, conversation: Conversation) -> bool: ...
    def read(self, conversation: Conversation) -> Transcript: ...


# The first match wins: frameworks embed the providers' blocks, and the last takes anything.
DIALECTS: tuple[Dialect, ...] = (
    openhands,
    pydantic_ai,
    langchain,
    covia,
    openai_responses,
    anthropic,
    openai_chat,
)
_PROVIDERS = (openai_responses, anthropic, openai_chat)


def dialect_of(conversations: list[Conversation]) -> Dialect:
    """The most particular dialect that any of them is in."""
    return next(dialect for dialect in DIALECTS if any(map(dialect.recognises, conversations)))


def read_conversation(conversation: Conversation) -> Transcript:
    transcript = dialect_of([conversation]).read(conversation)
    setup = transcript.setups.setdefault(0, Setup())
    if setup.system is None:
        setup.system = conversation.fact("system_prompt", "systemPrompt", "system_message")
    if "model" not in (setup.settings or ()):
        replied = (entry.get("model") for entry in transcript.entries)
        if model := conversation.fact("model", "model_name") or next(filter(None, replied), None):
            setup.settings = {"model": model, **(setup.settings or {})}
    for later in transcript.setups.values():
        later.settings = later.settings or setup.settings
    if title := conversation.wrapper.get("title"):
        transcript.title = titles.tidy(title) if isinstance(title, str) else None
    transcript.raw = conversation.rest | transcript.raw
    return transcript


def plain_turns(transcript: Transcript) -> list[Turn]:
    """For a list of messages inside a trace, whose turns are looked into before they are finished."""
    for entry in transcript.entries:
        mend_entry(entry)
    return [entry for entry in transcript.entries if not is_record(entry)]


def read(source: Source) -> Iterator[Transcript]:
    return call_logs.joined(map(_keyed, merged(_conversations(source))))


def _keyed(conversation: Conversation) -> tuple[Transcript, str | None]:
    transcript = read_conversation(conversation)
    transcript.is_call = bool(conversation.response) and dialect_of([conversation]) in _PROVIDERS
    transcript.key = content_key(transcript, conversation.own_id)
    return transcript, conversation.own_id


def _conversations(source: Source) -> Iterator[Conversation]:
    for record in source.records():
        if not (found := find(record)):
            source.set_aside("it holds no list of messages")
        yield from found
