"""What shows that two traces belong to one conversation."""

from agents.formats.readers.otlp.conventions import attributes_of, kind_of, named_conversation, response_of
from agents.formats.readers.otlp.messages import read_prompt, read_reply
from agents.formats.readers.otlp.spans import Span
from agents.formats.readers.values import digest
from agents.harness.turns import text_of


def ties_of(span: Span) -> list[str]:
    """Traces that share any of these are read together. Two tracers may record one response apart."""
    response = None if span["parentSpanId"] else response_of(span)
    return [tie for tie in (conversation_of(span), response) if tie]


def conversation_of(span: Span) -> str | None:
    """What ties a span's trace to others: a conversation id, or else how its conversation opens.

    Without a span around them, the calls of one conversation are each a trace of their own.
    """
    if named := named_conversation(span):
        return named
    if span["parentSpanId"] or kind_of(span) != "model":
        return None
    attributes = attributes_of(span)
    said = []
    for turn in read_prompt(span, attributes) + read_reply(span, attributes):
        if turn["role"] != "system":
            said.append([text_of(turn).strip(), [call["id"] for call in turn.get("toolCalls", ())]])
        if turn["role"] == "assistant":
            return "opening:" + digest([span["service"], said])
    return None
