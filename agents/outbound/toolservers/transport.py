"""Reaching a tool server, as a child process or over HTTP, and saying why that failed."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from agents import config, jsontext
from agents.errors import Refused


class Link:
    def __init__(self, name: str, server: config.ToolServer, on_end: Callable[[], None]) -> None:
        self.name, self.server, self.on_end = name, server, on_end
        self.ended = False  # The child closed its output.
        self._passed = {key: os.environ[key] for key in server.pass_env if key in os.environ}
        self._token = os.environ.get(server.token_env or "", "").strip()
        self._status = 0  # Of the latest HTTP refusal.
        self._last_words = ""
        self._echo: threading.Thread | None = None

    def open(self) -> Any:
        if self.server.url:
            return self._http(self.server.url)
        command, *args = map(_from_home, [self.server.command or "", *self.server.args])
        cwd = config.home() / _from_home(self.server.cwd)
        # The SDK adds only PATH, HOME and the like, so no key reaches the child unless venue.toml says so.
        env = self._passed | self.server.env
        return self._child(StdioServerParameters(command=command, args=args, env=env, cwd=cwd))

    @asynccontextmanager
    async def _http(self, url: str) -> AsyncIterator[Any]:
        if self.server.token_env and not self._token:
            raise Refused(f"{self.server.token_env}, which should hold its token, is not set")
        if not (self._token.isascii() and self._token.isprintable()):
            raise Refused(f"{self.server.token_env} holds a character that no token has")
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
                timeout=httpx2.Timeout(None, connect=10),  # Each caller has a time limit of its own.
                event_hooks={"response": [self._note_status]},
            ) as http,
            streamable_http_client(
                url,
                http_client=http,
                max_sse_event_size=config.settings().limits.body_mb * 2**20,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code if response.is_error else 0

    @asynccontextmanager
    async def _child(self, child: StdioServerParameters) -> AsyncIterator[Any]:
        heard, spoken = os.pipe()
        self._echo = threading.Thread(target=self._echo_errors, args=[heard], daemon=True)
        self._echo.start()
        with os.fdopen(spoken, "w") as errors:
            async with stdio_client(child, errors) as (read, write), anyio.create_task_group() as tasks:
                send, receive = anyio.create_memory_object_stream[Any]()
                tasks.start_soon(self._relay, read, send)
                yield receive, write
                tasks.cancel_scope.cancel()

    async def _relay(self, read: Any, send: Any) -> None:
        """The SDK notices a dead child only when a call fails. This notices first, so that none has to."""
        with send, suppress(anyio.BrokenResourceError):
            async for message in read:
                await send.send(message)
        self.ended = True
        self.on_end()

    def _echo_errors(self, descriptor: int) -> None:
        with os.fdopen(descriptor, errors="replace") as errors:
            while line := errors.readline(10_000):
                if line := self._without_secrets(line.rstrip()):
                    self._last_words = line.strip()
                    with suppress(OSError, ValueError):  # The child must not block because our log is gone.
                        sys.stderr.write(f"[{self.name}] {line}\n")

    async def why_not_started(self, error: BaseException | None) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._echo:
            await asyncio.to_thread(self._echo.join, 1)
        if isinstance(error, OSError):
            return f"could not be started: {error.strerror}: {error.filename or self.server.command}"
        if self.server.command and (self.ended or isinstance(error, ConnectionClosedError)):
            return "stopped as it started" + (f": {self._last_words[:300]}" if self._last_words else "")
        if error is None:
            return f"did not answer within {self.server.start_timeout_s:g} s"
        if self._status:
            return (
                f"answered HTTP {self._status}: check {'token_env' if self._status in (401, 403) else 'url'}"
            )
        return f"cannot be reached: {self._describe(error.__cause__ or error)}"

    def why_cut(self, error: ConnectionClosedError) -> str:
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return f"cannot be reached, so the call did not run: {self._describe(error.__cause__)}"
        return "stopped during the call, so its outcome is unknown"

    def why_refused(self, error: Exception) -> str:
        status = f" (HTTP {self._status})" if self._status else ""
        return f"failed the call{status}: {self._describe(error)}"

    def _describe(self, error: BaseException) -> str:
        if isinstance(error, ValidationError):
            return "its answer is not valid MCP"
        return self._without_secrets(str(error) or type(error).__name__)[:2000]

    def _without_secrets(self, text: str) -> str:
        for secret in (self.server.url or "", self._token, *self._passed.values(), *self.server.env.values()):
            if len(secret) >= 8:
                text = text.replace(secret, "[hidden]")
        return jsontext.printable(text)


def _from_home(word: str) -> str:
    """No shell runs the command, yet people write ~/ as if one did."""
    return str(Path.home() / word[2:]) if word.startswith("~/") else word
