"""Anthropic Messages requests and responses."""

from typing import Any

from agents.formats.readers.exchanges import read_exchange
from agents.formats.readers.values import annotate, compaction, text_at, time_of
from agents.formats.readers.wrappers import Conversation
from agents.formats.transcript import Transcript
from agents.formats.wire import CODECS
from agents.formats.wire.fields import as_list, as_object, kept
from agents.harness.turns import Turn

FORMAT = "anthropic"

_CODEC = CODECS[FORMAT]
_OWN_BLOCKS = ("tool_use", "tool_result", "server_tool_use", "mcp_tool_use", "thinking", "redacted_thinking")


def recognises(conversation: Conversation) -> bool:
    messages = [as_object(message) for message in conversation.messages]
    # Gateways mix Anthropic's blocks into Chat messages, whose calls this codec would not see.
    if any(message.get("tool_calls") or "tool_call_id" in message for message in messages):
        return False
    return (
        "system" in conversation.wrapper
        or any("input_schema" in as_object(tool) for tool in as_list(conversation.wrapper.get("tools")))
        or any("stop_reason" in message for message in (*messages, conversation.response or {}))
        or any(_is_own(block) for message in messages for block in as_list(message.get("content")))
    )


def _is_own(block: Any) -> bool:
    return isinstance(block, dict) and (block.get("type") in _OWN_BLOCKS or "source" in block)


def read(conversation: Conversation) -> Transcript:
    transcript = read_exchange(_CODEC, conversation, "messages")
    entries: list[Turn] = []
    for turn in transcript.entries:
        # Programs often append a whole response to their list of messages.
        if fields := kept(turn, "message"):
            annotate(turn, model=text_at(fields, "model"), tokens=_CODEC.read_usage(fields.get("usage")))
            annotate(turn, ts=time_of(fields.get("timestamp")))
        for part in turn.get("parts", ()):
            block = as_object(part.get("raw"))
            if block.get("type") == "compaction" and (summary := text_at(block, "content")):
                entries.append(compaction(summary, None))
        entries.append(turn)
    transcript.entries = entries
    return transcript
