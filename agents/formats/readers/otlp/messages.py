"""The messages of a model call, in each of the ways that spans spell them."""

from collections import defaultdict
from typing import Any

from agents.formats.readers.lists import plain_turns, read_conversation
from agents.formats.readers.otlp.parts import FORMAT, read_message, role_of, thinking
from agents.formats.readers.otlp.spans import Span
from agents.formats.readers.values import annotate, parsed, text_at, without
from agents.formats.readers.wrappers import find, is_message
from agents.formats.wire.blocks import Block, Call, Text, blocks_of, media_part, turn_from, unknown_part
from agents.formats.wire.calls import read_call
from agents.formats.wire.chat import read as chat
from agents.formats.wire.fields import Json, as_list, as_object, as_string
from agents.harness.turns import Turn

_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def numbered(attributes: Json, prefix: str) -> list[Json]:
    """The attributes `PREFIX.N.KEY` as a list, in the order of N."""
    items: dict[int, Json] = defaultdict(dict)
    prefix += "."
    for key, value in attributes.items():
        if key.startswith(prefix):
            number, _, rest = key[len(prefix) :].partition(".")
            if number.isdecimal() and len(number) < 10:
                items[int(number)][rest] = value
    return [items[number] for number in sorted(items)]


def read_prompt(span: Span, attributes: Json) -> list[Turn]:
    events = (
        turn for event in span["events"] for turn in _read_event(event, _EVENT_ROLES.get(event["name"]))
    )
    return (
        (whole_prompt(span) if span["dropped"] else [])
        or _read(attributes, "llm.input_messages", "gen_ai.input.messages", "gen_ai.prompt", "user")
        or _joined(list(events))
        or _read_value(attributes.get("input.value"), "user")
    )


def read_reply(span: Span, attributes: Json) -> list[Turn]:
    choices = [event for event in span["events"] if event["name"] == "gen_ai.choice"]
    return (
        (_read_whole(attributes.get("output.value"), "assistant") if span["dropped"] else [])
        or _read(
            attributes, "llm.output_messages", "gen_ai.output.messages", "gen_ai.completion", "assistant"
        )
        or [turn for event in choices[:1] for turn in _read_event(event, "assistant")]
        or _read_value(attributes.get("output.value"), "assistant")
    )


def whole_prompt(span: Span) -> list[Turn]:
    """From the request as one attribute, which still has the messages that did not fit beside it."""
    return _read_whole(span["attributes"].get("input.value"), "user")


def _read_value(value: Any, role: str) -> list[Turn]:
    """A span that was made by hand may have only the request or response as a whole, or plain text."""
    if not value or value == "__REDACTED__":
        return []
    return _read_whole(value, role) or [{"role": role, "content": as_string(value)}]


def _read_whole(value: Any, role: str) -> list[Turn]:
    if not (found := find([whole] if is_message(whole := parsed(value)) else whole)):
        return []
    read = read_conversation(found[0])
    turns = plain_turns(read)
    if role != "user":
        return turns
    for turn in turns:
        turn.pop("tokens", None)  # The span that made a reply counts it.
    return read.setups[0].before(turns)


def _read(attributes: Json, openinference: str, current: str, older: str, role: str) -> list[Turn]:
    if whole := attributes.get(current):
        return _joined([turn for message in as_list(parsed(whole)) for turn in read_message(message, role)])
    if flat := numbered(attributes, openinference):
        return _joined([_read_openinference(message, role) for message in flat])
    if flat := numbered(attributes, older):
        return _joined([_read_older(message, role) for message in flat])
    return [
        turn for message in as_list(parsed(attributes.get(older))) for turn in read_message(message, role)
    ]


def _joined(turns: list[Turn]) -> list[Turn]:
    """A reply through the Responses API is traced as a message for each of its items."""
    joined: list[Turn] = []
    for turn in turns:
        before = joined[-1] if joined else {}
        if before.get("role") == turn["role"] == "assistant" and not (
            before.get("content") and turn.get("content")
        ):
            joined[-1] = turn_from("assistant", blocks_of(before) + blocks_of(turn))
        else:
            joined.append(turn)
    return joined


def _read_openinference(message: Json, default_role: str) -> Turn:
    role = role_of(message.get("message.role"), default_role)
    blocks = [_read_content(content) for content in numbered(message, "message.contents")]
    if (text := as_string(message.get("message.content"))) and Text(text) not in blocks:
        blocks.append(Text(text))
    calls = [
        (
            call.get("tool_call.id"),
            call.get("tool_call.function.name"),
            call.get("tool_call.function.arguments"),
        )
        for call in numbered(message, "message.tool_calls")
    ]
    if name := message.get("message.function_call_name"):
        calls.append((None, name, message.get("message.function_call_arguments_json")))
    call_id = message.get("message.tool_call_id")
    blocks = [
        block
        for block in blocks
        if not calls or as_object(as_object(block).get("raw")).get("type") != "tool_use"
    ]
    turn = turn_from(
        "tool" if call_id else role, blocks + [Call(read_call(*call, FORMAT, {})) for call in calls]
    )
    if turn["role"] == "tool":  # Anthropic's results are traced as the user's.
        annotate(turn, id=as_string(call_id), name=text_at(message, "message.name"))
    return turn


def _read_content(content: Json) -> Block:
    fields = {key.removeprefix("message_content."): value for key, value in content.items()}
    if fields.get("type") == "reasoning":
        return thinking(fields.get("text"), without(fields, "type", "text"))
    if url := text_at(fields, "image.image.url", "image.url"):
        return media_part("image", FORMAT, url, {})
    return Text(as_string(fields["text"])) if "text" in fields else unknown_part(FORMAT, fields)


def _read_older(message: Json, default_role: str) -> Turn:
    calls = [
        {key.removeprefix("function."): value for key, value in call.items()}
        for call in numbered(message, "tool_calls")
    ]
    content, role = message.get("content"), role_of(message.get("role"), default_role)
    # A list of parts is written as its JSON, and an absent content as "null" by some.
    if (
        role != "tool"
        and isinstance(content, str)
        and (content.startswith('[{"type"') or (calls and content == "null"))
    ):
        content = parsed(content)
    fields = {
        "role": role,
        "content": content,
        "tool_calls": calls,
        "tool_call_id": message.get("tool_call_id"),
    }
    return chat.read_messages([fields])[0]


def _read_event(event: Json, role: str | None) -> list[Turn]:
    """An event's fields are its attributes, or JSON in one of them."""
    if role is None:
        return []
    fields = event["attributes"] | as_object(parsed(event["attributes"].get("gen_ai.event.content")))
    message = parsed(fields.get("message"))
    fields |= (
        message if isinstance(message, dict) else {"content": fields.get("content", fields.get("message"))}
    )
    calls, call_id = parsed(fields.get("tool_calls")), fields.get("tool_call_id", fields.get("id"))
    said = {"role": role, "content": fields.get("content"), "tool_calls": calls}
    return chat.read_messages([{**said, "tool_call_id": call_id} if role == "tool" else said])
