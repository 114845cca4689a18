"""What every wire format can do."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from agents.formats.transcript import Setup
from agents.formats.wire import repairs
from agents.formats.wire.draft import Draft, Written
from agents.formats.wire.events import KEEP_ALIVE, Assembler
from agents.formats.wire.fields import Json
from agents.harness.request import ModelRequest
from agents.harness.turns import Tokens, ToolDefinition, Turn


@dataclass(frozen=True)
class Codec:
    name: str
    path: str  # Of a model call, after the base URL as the vendor's SDK takes it.

    read_request: Callable[[Any], tuple[Setup, list[Turn]]]
    read_messages: Callable[[list[Any]], list[Turn]]
    read_tools: Callable[[Any], list[ToolDefinition]]
    read_usage: Callable[[Any], Tokens | None]
    # A response as one reply to act on. Tools that the provider ran itself stay in its `parts`.
    read_response: Callable[[Any], Turn]
    # A response as the turns that `read_messages` will find when a client sends it back.
    read_output: Callable[[Any], list[Turn]]
    assembler: Callable[[], Assembler]

    write_body: Callable[[Draft], Json]
    write_reply: Callable[[Turn, str], Json]
    write_events: Callable[[Json], list[bytes]]
    error_body: Callable[[int, str], Json]
    error_event: Callable[[int, str], bytes]
    keep_alive: bytes = KEEP_ALIVE

    @property
    def messages_key(self) -> str:
        """Where a request body holds its messages."""
        return "input" if self.name == "openai-responses" else "messages"

    def write_request(self, request: ModelRequest, *, to_send: bool = True) -> Written:
        """The exact body, but for the keys that ask for a stream. An export, which is not `to_send`, may
        end on the assistant's reply."""
        draft = Draft.of(request, self.name)
        repairs.repair(draft, to_send=to_send)
        body = self.write_body(draft)
        return Written(
            repairs.tools.drop_hosted_within(draft, body) if to_send else body, draft.repairs, draft.names
        )

    def write_response(self, turn: Turn, model: str) -> Json:
        """A response body that gives this reply, whoever wrote it and in whatever format."""
        return self.write_reply(repairs.fit_reply(turn, self.name), model)

    def write_stream(self, turn: Turn, model: str) -> list[bytes]:
        return self.write_events(self.write_response(turn, model))

    def read_stream(self, chunks: Iterable[bytes]) -> Assembler:
        """A whole stream: see the result's `body()`, `finished` and `error`."""
        assembler = self.assembler()
        for chunk in chunks:
            assembler.feed(chunk)
        assembler.close()
        return assembler
