"""Server-sent events, in which every format streams a response."""

from abc import ABC, abstractmethod
from typing import Any

from agents import jsontext
from agents.formats.wire.fields import Json, as_object, as_string

# A comment, which every reader of events skips, and which may come before the first event.
KEEP_ALIVE = b": keep-alive\n\n"


def event(payload: Json) -> bytes:
    """Named after its `type` where it has one: Anthropic's SDKs go by the name."""
    name = f"event: {payload['type']}\n".encode() if "type" in payload else b""
    return name + b"data: " + jsontext.encode(payload) + b"\n\n"


def error_text(error: Any) -> str:
    """The message of an error body or event, however deep a server or gateway wrapped it."""
    if isinstance(error, list) and error:
        return error_text(error[0])
    inner = next(filter(None, map(as_object(error).get, ("error", "message", "detail"))), None)
    return as_string(error) if inner is None else error_text(inner)


class Assembler(ABC):
    """Builds a response body from a stream's bytes, however they are cut up. It raises on nothing."""

    def __init__(self) -> None:
        self.finished = False  # False after the last bytes means that the stream was cut.
        self.error: str | None = None  # What an error event said.
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._after_return = False

    def feed(self, chunk: bytes) -> str:
        """Take more bytes, and give the reply text that they add."""
        if not chunk:
            return ""
        lines = (chunk.removeprefix(b"\n") if self._after_return else chunk).splitlines(keepends=True)
        self._after_return = chunk.endswith(b"\r")
        texts = []
        for piece in lines:
            self._line.append(piece)
            if piece.endswith((b"\n", b"\r")):
                texts.append(self._end_line())
        return "".join(texts)

    def close(self) -> str:
        """Take a last event that no blank line ended."""
        return self._end_line() + self._end_line()

    def _end_line(self) -> str:
        line = b"".join(self._line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
        self._line = []
        if line.startswith(b"data:"):
            self._data.append(line[5:])
        if line or not self._data:
            return ""
        data, self._data = b"\n".join(self._data), []
        if data.strip() == b"[DONE]":
            self.done()
            return ""
        try:
            payload = as_object(jsontext.parse(data))
        except jsontext.BadJson:
            if data.lstrip().startswith(b"{"):
                # Part of the reply is missing, so it must not pass for a whole one.
                self.error = self.error or "The stream broke off in the middle of an event"
            return ""
        if payload.get("error") or payload.get("type") == "error":
            self.error = error_text(payload)
            return ""
        return self.take(payload)

    def done(self) -> None:  # noqa: B027
        """`[DONE]` ends a Chat stream. Gateways add it to other formats, where it says nothing."""

    @abstractmethod
    def take(self, payload: Json) -> str:
        """Take one event, and give the reply text that it adds."""

    @abstractmethod
    def body(self) -> Json:
        """The response so far, as it would have come without streaming."""


class Pieces:
    """An object whose strings arrive in pieces. They are joined once, so a long reply costs linear time."""

    def __init__(self, fields: Json | None = None) -> None:
        self.fields = dict(fields or {})
        self._pieces: dict[str, list[str]] = {}

    def add(self, key: str, piece: Any) -> str:
        text = as_string(piece)
        self._pieces.setdefault(key, [as_string(self.fields.get(key))]).append(text)
        return text

    def joined(self) -> Json:
        return self.fields | {key: "".join(pieces) for key, pieces in self._pieces.items()}
