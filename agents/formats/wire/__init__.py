"""One codec for each provider's wire format, shared by model calls, the proxy, import and export.

What a format said that has no place in a turn is kept under that format's name in the `raw` of the turn,
call or tool definition, and goes back to that format alone. Other keys of `raw` are never sent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from agents.formats.transcript import Setup
from agents.formats.wire.anthropic import read as anthropic_read
from agents.formats.wire.chat import read as chat_read
from agents.formats.wire.responses import read as responses_read
from agents.harness.turns import Tokens, ToolDefinition, Turn


@dataclass(frozen=True)
class Codec:
    name: str
    read_request: Callable[[Any], tuple[Setup, list[Turn]]]
    read_messages: Callable[[list[Any]], list[Turn]]
    read_tools: Callable[[Any], list[ToolDefinition]]
    read_usage: Callable[[Any], Tokens | None]
    # A response as one reply to act on. Tools that the provider ran itself stay in its `parts`.
    read_response: Callable[[Any], Turn]
    # A response as the turns that `read_messages` will find when a client sends it back.
    read_output: Callable[[Any], list[Turn]]


def _codec(read: ModuleType) -> Codec:
    return Codec(
        name=read.FORMAT,
        read_request=read.read_request,
        read_messages=read.read_messages,
        read_tools=read.read_tools,
        read_usage=read.read_usage,
        read_response=read.read_response,
        read_output=read.read_output,
    )


CODECS = {codec.name: codec for codec in map(_codec, (chat_read, responses_read, anthropic_read))}
