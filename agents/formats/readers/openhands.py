"""The events of an OpenHands conversation, which it turns into Chat messages."""

from itertools import groupby, pairwise
from typing import Any

from agents.formats.readers.values import annotate, compaction, object_at, text_at, time_of, without
from agents.formats.readers.wrappers import Conversation, is_event
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.anthropic import read as anthropic
from agents.formats.wire.blocks import Block, Call, Text, media_part, turn_from
from agents.formats.wire.calls import read_call
from agents.formats.wire.fields import Json, as_list, as_object, as_string, keep
from agents.harness.turns import Turn, text_of

FORMAT = "openai-chat"

_PROGRAM = "openhands"
_READ_KEYS = (
    *("timestamp", "source", "parent_id", "llm_message", "thought", "reasoning_content", "thinking_blocks"),
    *("extended_content", "tool_call", "tool_call_id", "tool_name", "error", "rejection_reason"),
)


def recognises(conversation: Conversation) -> bool:
    return any(map(is_event, conversation.messages[:1]))


def read(conversation: Conversation) -> Transcript:
    events = [event if isinstance(event, dict) else {"value": event} for event in conversation.messages]
    transcript = Transcript("", setups={0: Setup()}, program=_PROGRAM, raw={**conversation.wrapper})
    entries = transcript.entries
    visible: dict[str, int] = {}  # By an event's id: the index of its turn.
    for _, run in groupby(events, _reply_of):
        first, *_ = together = list(run)
        if first.get("kind") == "Condensation":
            for forgotten in as_list(first.get("forgotten_event_ids")):
                visible.pop(as_string(forgotten), None)
            created = time_of(first.get("timestamp"))
            entries.append(compaction(as_string(first.get("summary")), created, [*visible.values()]))
        elif turn := _read_turn(together):
            visible |= {as_string(event.get("id")): len(entries) for event in together}
            entries.append(turn)
        elif first.get("kind") == "SystemPromptEvent":
            # Its tools are saved without their parameters, so they stay raw.
            prompt = _read_content(first.get("system_prompt"), first.get("dynamic_context"))
            transcript.setups[len(entries)] = Setup(text_of(turn_from("system", prompt)))
            transcript.raw["tools"] = first.get("tools")
        else:
            transcript.raw.setdefault(f"events before turn {len(entries)}", []).append(first)
    if any(later.get("parent_id") not in (None, event.get("id")) for event, later in pairwise(events)):
        transcript.warnings.append(
            "the conversation went back to an earlier event; its paths are in time order"
        )
    return transcript


def _reply_of(event: Json) -> Any:
    """Each of a reply's calls is an event."""
    return (event.get("kind") == "ActionEvent" and event.get("llm_response_id")) or id(event)


def _read_turn(events: list[Json]) -> Turn | None:
    first = events[0]
    message = object_at(first, "llm_message")
    if message:
        blocks = _read_thinking(message) + _read_content(
            message.get("content"), first.get("extended_content")
        )
        turn = turn_from(text_at(message, "role") or "user", blocks)
    elif first.get("kind") == "ActionEvent":
        blocks = _read_thinking(first) + _read_content(*(event.get("thought") for event in events))
        turn = turn_from("assistant", [*blocks, *map(_read_call, events)])
    elif "tool_call_id" in first:
        turn = _read_result(first)
    else:
        return None
    annotate(turn, ts=time_of(first.get("timestamp")))
    keep(turn, _PROGRAM, [without(event, *_READ_KEYS) for event in events])
    return turn


def _read_call(event: Json) -> Call:
    arguments = object_at(event, "tool_call").get("arguments")
    return Call(read_call(event.get("tool_call_id"), event.get("tool_name"), arguments, _PROGRAM, {}))


def _read_result(event: Json) -> Turn:
    observed, failure = object_at(event, "observation"), text_at(event, "error", "rejection_reason")
    turn = turn_from("tool", _read_content(observed.pop("content", failure), event.get("extended_content")))
    annotate(turn, id=text_at(event, "tool_call_id"), name=text_at(event, "tool_name"))
    annotate(turn, isError=bool(failure or observed.get("is_error")) or None)
    return turn


def _read_thinking(holder: Json) -> list[Block]:
    if signed := as_list(holder.get("thinking_blocks")):
        return [anthropic.read_block(block) for block in signed]
    text = text_at(holder, "reasoning_content")
    return [{"type": "thinking", "text": text}] if text else []


def _read_content(*contents: Any) -> list[Block]:
    blocks: list[Block] = []
    for piece in (piece for content in contents for piece in as_list(content)):
        fields = as_object(piece)
        urls: list[Block] = [
            media_part("image", _PROGRAM, as_string(url), {}) for url in as_list(fields.get("image_urls"))
        ]
        blocks += urls or [Text(as_string(fields.get("text", piece)))]
    return blocks
