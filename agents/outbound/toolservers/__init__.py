"""The operator's MCP tool servers. Each is started when first needed, and again after it dies or hangs."""

import asyncio
import contextvars
import importlib
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from agents import config
from agents.errors import Refused
from agents.harness.turns import ToolDefinition
from agents.harness.world import Answer

if TYPE_CHECKING:
    from agents.outbound.toolservers.connection import Connection

_RETRY_S = 1  # A server that fails at once is not started again for every call of a batch.


class SessionLost(Refused):
    """A server that has restarted turned the call away unrun, so it is safe to send again."""


class ToolServer:
    def __init__(self, name: str) -> None:
        self.name = name
        self._connection: Connection | None = None
        self._attempt: asyncio.Task[Connection | str] | None = None
        self._failure, self._retry_at, self._hung = "", 0.0, False

    async def tools(self, check: bool = False) -> dict[str, ToolDefinition]:
        """By name. Raises Refused, with the cause, if the server cannot be reached."""
        if check and self._connection:
            self._connection.forget_list()
        return (await self._connected()).tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        with suppress(SessionLost):
            return await (await self._connected()).call(tool, arguments)
        return await (await self._connected()).call(tool, arguments)

    async def stop(self) -> None:
        if self._attempt:
            self._attempt.cancel()
        self._retry_at, self._hung = 0, False
        if self._connection:
            await self._connection.close()

    async def _connected(self) -> "Connection":
        if self._connection and self._connection.trusted:
            return self._connection
        if self._attempt is None or self._attempt.done():
            if time.monotonic() < self._retry_at:
                raise Refused(self._failure)
            # A task of its own: every caller shares it, and none that gives up may end it.
            self._attempt = asyncio.create_task(self._connect(), context=contextvars.Context())
        if self._hung:  # It kept one caller waiting in vain. The rest do not wait for the next try.
            raise Refused(self._failure)
        attempt = self._attempt
        await asyncio.wait([attempt])
        outcome = f"Tool server {self.name} was stopped" if attempt.cancelled() else attempt.result()
        if isinstance(outcome, str):
            raise Refused(outcome)
        return outcome

    async def _connect(self) -> "Connection | str":
        """The connection, or why there is none."""
        if old := self._connection:
            if await old.answers():
                return old
            if not old.calls:
                await old.close()  # First, in case it holds a file or a port that the next will need.
        # The SDK takes a second to import, during which the event loop must go on.
        module = await asyncio.to_thread(importlib.import_module, f"{__name__}.connection")
        connection: Connection = module.Connection(self.name, config.settings().mcp[self.name])
        self._connection = connection
        failure = await connection.opened()
        self._hung = connection.timed_out
        if failure is None:
            return connection
        self._failure = f"Tool server {self.name} {failure}. See [mcp.{self.name}] in venue.toml."
        self._retry_at = time.monotonic() + _RETRY_S
        return self._failure


_servers: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, ToolServer]] = WeakKeyDictionary()


def named(name: str) -> ToolServer:
    return _servers.setdefault(asyncio.get_running_loop(), {}).setdefault(name, ToolServer(name))


async def stop_all() -> None:
    await asyncio.gather(*(server.stop() for server in _servers.pop(asyncio.get_running_loop(), {}).values()))
