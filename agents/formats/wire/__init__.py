"""One codec for each provider's wire format, shared by model calls, the proxy, import and export.

What a format said that has no place in a turn is kept under that format's name in the `raw` of the turn,
call or tool definition, and goes back to that format alone. Other keys of `raw` are never sent.
"""

from types import ModuleType

from agents.formats.wire.anthropic import read as anthropic_read
from agents.formats.wire.anthropic import stream as anthropic_stream
from agents.formats.wire.anthropic import write as anthropic_write
from agents.formats.wire.chat import read as chat_read
from agents.formats.wire.chat import stream as chat_stream
from agents.formats.wire.chat import write as chat_write
from agents.formats.wire.codec import Codec
from agents.formats.wire.draft import Repair, Written
from agents.formats.wire.responses import read as responses_read
from agents.formats.wire.responses import stream as responses_stream
from agents.formats.wire.responses import write as responses_write

__all__ = ["CODECS", "Codec", "Repair", "Written"]


def _codec(path: str, read: ModuleType, write: ModuleType, stream: ModuleType) -> Codec:
    return Codec(
        name=read.FORMAT,
        path=path,
        read_request=read.read_request,
        read_messages=read.read_messages,
        read_tools=read.read_tools,
        read_usage=read.read_usage,
        read_response=read.read_response,
        read_output=read.read_output,
        assembler=stream.Stream,
        write_body=write.write_body,
        write_reply=write.write_response,
        write_events=stream.write_events,
        error_body=stream.error_body,
        error_event=stream.error_event,
    )


CODECS = {
    codec.name: codec
    for codec in (
        _codec("/chat/completions", chat_read, chat_write, chat_stream),
        _codec("/responses", responses_read, responses_write, responses_stream),
        _codec("/v1/messages", anthropic_read, anthropic_write, anthropic_stream),
    )
}
