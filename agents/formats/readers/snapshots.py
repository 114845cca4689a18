"""Neighbouring snapshots of one thread, such as LangGraph's checkpoints or stream, as one conversation."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agents.formats.readers import langchain
from agents.formats.readers.values import object_at, text_at
from agents.formats.readers.wrappers import Conversation
from agents.formats.wire.fields import as_object


def merged(conversations: Iterable[Conversation]) -> Iterator[Conversation]:
    held = None
    latest: list[Any] = []  # The thread's messages as they last stood, without those summarised away.
    for snapshot in conversations:
        messages = snapshot.messages
        if held is None or held.response or (added := _added(held, latest, snapshot)) is None:
            yield from [held] if held else []
            held, latest = replace(snapshot, messages=[*messages]), [*messages]
        elif added:
            held.messages += added
            held = replace(snapshot, messages=held.messages, rest=held.rest | snapshot.rest)
            if added is messages:
                latest += added
            else:
                latest = [*messages]
    yield from [held] if held else []


def _added(held: Conversation, latest: list[Any], snapshot: Conversation) -> list[Any] | None:
    """What a snapshot adds to a thread, or None if it belongs to another."""
    messages = snapshot.messages
    if not messages or not latest or snapshot.response or held.own_id != snapshot.own_id:
        return None
    if _is_update(snapshot) and langchain.recognises(held):
        return messages
    if held.own_id is None and _id_of(messages[0]) is None:
        return None
    shared = min(len(latest), len(messages))
    if messages[:shared] == latest[:shared]:
        return messages[shared:]
    return _after_summary(latest, messages)


def _id_of(message: Any) -> str | None:
    """LangGraph gives each message an id of its own."""
    return (
        text_at(langchain.fields_of(message), "id")
        if isinstance(message, dict) and "role" not in message
        else None
    )


def _is_update(conversation: Conversation) -> bool:
    """What one node of a graph added, as its stream of updates gives it: `{node: {"messages": [...]}}`."""
    is_of_node = [len(holder) for holder in conversation.around] == [1]
    return is_of_node and langchain.kind_of(as_object(conversation.messages[0])) in ("ai", "tool")


def _after_summary(before: list[Any], messages: list[Any]) -> list[Any] | None:
    """If a summary replaced some of `before`: that summary, naming what stayed, and the new messages."""
    summary, known = langchain.fields_of(as_object(messages[0])), set(map(_id_of, before)) - {None}
    stayed = [own_id for message in messages if (own_id := _id_of(message)) in known]
    if (
        object_at(summary, "additional_kwargs").get("lc_source") != "summarization"
        or _id_of(summary) in known
    ):
        return None
    fresh = [message for message in messages[1:] if _id_of(message) not in known]
    return [{**summary, "type": "human", langchain.KEPT: stayed}, *fresh] if stayed else None
