"""The program's end of one request, straight on ASGI: Django would spool the body and add a thread."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any

import zstandard

from agents.errors import Refused
from agents.formats.wire import CODECS, Codec
from agents.runtime.recording import replies

Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]
Headers = Iterable[tuple[str, str]]

# Whatever a provider sends, no browser may run it as one of Venue's pages.
_INERT = (("content-security-policy", "sandbox"), ("x-content-type-options", "nosniff"))
_KEEP_ALIVE_S = 1


class HungUp(Exception):
    pass


class Client:
    def __init__(self, scope: Any, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["raw_path"].decode("latin-1")
        self.query: str = scope["query_string"].decode("latin-1")
        self.pairs = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
        self.headers = dict(self.pairs)
        self.begun = False  # It has had a status line.
        self._scope, self._receive, self._send = scope, receive, send

    async def read(self) -> list[bytes]:
        chunks = []
        while (message := await self._receive())["type"] == "http.request":
            chunks.append(message.get("body", b""))
            if not message.get("more_body"):
                return chunks
        raise HungUp

    def decoded(self, chunks: list[bytes], limit: int) -> bytes:
        body, encoding = b"".join(chunks), self.headers.get("content-encoding", "identity").lower()
        try:
            if encoding == "zstd":
                body = (
                    zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(limit + 1)
                )
            elif encoding == "gzip":
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
            elif encoding != "identity":
                raise Refused(f"The request is encoded as {encoding}, and only gzip and zstd can be read")
        except (zstandard.ZstdError, zlib.error, OSError, EOFError):
            raise Refused(f"The request is not valid {encoding}") from None
        if len(body) > limit:
            raise Refused("The request unpacks to more than limits.body_mb in venue.toml")
        return body

    @property
    def codec(self) -> Codec | None:
        """The format, if this is a model call."""
        path = self.path.rstrip("/")
        found = (codec for codec in CODECS.values() if path.endswith(codec.path))
        return next(found, None) if self.method == "POST" else None

    async def begin(self, status: int, headers: Headers) -> None:
        self.begun = True
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in (*headers, *_INERT)]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})

    async def write(self, chunk: bytes, *, more: bool = True) -> None:
        await self._send({"type": "http.response.body", "body": chunk, "more_body": more})

    async def respond(self, status: int, headers: Headers, body: bytes) -> None:
        await self.begin(status, [*headers, ("content-length", str(len(body)))])
        await self.write(body, more=False)

    async def refuse(self, status: int, message: str) -> None:
        """In the shape that the client's SDK shows as the error's message."""
        codec = CODECS["anthropic" if "anthropic-version" in self.headers else "openai-chat"]
        answer = replies.refusal(codec, status, message)
        await self.respond(status, answer.headers, answer.body)

    async def cut(self) -> None:
        """Close the connection as the provider did."""
        self._scope["drop"]()
        await self._gone()

    @asynccontextmanager
    async def present(self) -> AsyncIterator[None]:
        """Raises HungUp inside the block as soon as the client does."""
        try:
            async with asyncio.timeout(None) as limit:
                watcher = asyncio.create_task(self._interrupt(limit))
                try:
                    yield
                finally:
                    watcher.cancel()
        except TimeoutError:
            if limit.expired():
                raise HungUp from None
            raise

    async def _interrupt(self, limit: asyncio.Timeout) -> None:
        await self._gone()
        limit.reschedule(0)

    async def _gone(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    @asynccontextmanager
    async def kept_alive(self, codec: Codec, headers: Headers, at_once: bool) -> AsyncIterator[None]:
        """Open the stream and send comments down it, so that the client's timeout never runs out."""

        async def repeat() -> None:
            await asyncio.sleep(0 if at_once else _KEEP_ALIVE_S)
            if not self.begun:
                await self.begin(200, headers)
            while True:
                await self.write(codec.keep_alive)
                await asyncio.sleep(_KEEP_ALIVE_S)

        task = asyncio.create_task(repeat())
        try:
            yield
        finally:
            task.cancel()
