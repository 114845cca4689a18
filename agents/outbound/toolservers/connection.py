"""One connection to a tool server, from its start to its end."""

import asyncio
import time
from typing import Any

import anyio
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import Implementation, ToolListChangedNotification
from pydantic import ValidationError

from agents import __version__, config, jsontext
from agents.errors import Refused
from agents.harness.turns import ToolDefinition
from agents.harness.world import Answer
from agents.outbound.toolservers import SessionLost
from agents.outbound.toolservers.results import answer_from, definition_of
from agents.outbound.toolservers.transport import Link

_LIST_KEPT_S = 30
_PROBE_S = 3
_MOST_PAGES = 1000


class Connection:
    """The SDK's client must be entered and left in one task, so one task holds it for all callers."""

    def __init__(self, name: str, server: config.ToolServer) -> None:
        self.name = name
        self.tools: dict[str, ToolDefinition] = {}
        self.timed_out = False
        self._client: Client | None = None  # Set while it takes new calls.
        self.calls = 0  # Under way.
        self._listed_until = 0.0
        self._suspect = False  # A caller gave up on it.
        self._opened: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + server.start_timeout_s)
        self._link = Link(name, server, on_end=self._end)
        self._holder = asyncio.create_task(self._hold())

    async def opened(self) -> str | None:
        """Wait until it has started. Returns what went wrong, if it did not."""
        return await asyncio.shield(self._opened)

    @property
    def trusted(self) -> bool:
        """A server that runs one call at a time cannot list its tools meanwhile, so the old list stands."""
        fresh = self.calls > 0 or time.monotonic() < self._listed_until
        return self._client is not None and fresh and not self._suspect

    def forget_list(self) -> None:
        self._listed_until = 0

    async def answers(self) -> bool:
        """List the tools anew. A server that cannot is closed, once the calls that it has are over."""
        if self._client is None:
            return False
        try:
            await self._list(self._client, _PROBE_S)
        except (MCPError, ValidationError, Refused):
            self._client = None
            self._close_if_retired()
        self._suspect = False
        return self._client is not None

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        if self._client is None:
            raise Refused(f"Tool server {self.name} has stopped, so the call did not run")
        if tool not in self.tools:
            raise Refused(f"Tool server {self.name} has no tool {tool[:200]}")
        self.calls += 1
        try:
            # The SDK cannot write a lone surrogate, and drops the connection when it tries.
            answer = answer_from(await self._client.call_tool(tool, jsontext.well_formed(arguments)))
        except asyncio.CancelledError:
            self._suspect = True
            raise
        except SessionNotFoundError:
            self._end()
            raise SessionLost(f"Tool server {self.name} lost its session, so the call did not run") from None
        except ConnectionClosedError as error:
            self._suspect = True
            raise Refused(f"Tool server {self.name} {self._link.why_cut(error)}") from None
        except (MCPError, ValidationError, RuntimeError) as error:
            raise Refused(f"Tool server {self.name} {self._link.why_refused(error)}") from None
        finally:
            self.calls -= 1
            self._close_if_retired()
        megabytes = config.settings().limits.body_mb
        if len(jsontext.encode([answer.result, answer.parts])) > megabytes * 2**20:
            raise Refused(
                f"The call ran, but its result is over {megabytes} MB (limits.body_mb in venue.toml)"
            )
        return answer

    async def close(self) -> None:
        self._end()
        await asyncio.wait([self._holder])

    def _end(self) -> None:
        self._client = None
        self._scope.cancel()

    def _close_if_retired(self) -> None:
        if self._client is None and not self.calls:
            self._end()

    async def _hold(self) -> None:
        failure: BaseException | None = None
        try:
            with self._scope:
                async with Client(
                    self._link.open(),
                    client_info=Implementation(name="venue", version=__version__),
                    message_handler=self._hear,
                    cache=None,
                    validate_tool_results=False,  # A debugger shows what the tool really returned.
                ) as client:
                    await self._list(client)
                    self._client, self._scope.deadline = client, float("inf")
                    self._opened.set_result(None)
                    await anyio.sleep_forever()
        except Exception as error:
            failure = error
        finally:
            self._client = None
        if not self._opened.done():
            self.timed_out = failure is None and not self._link.ended
            self._opened.set_result(await self._link.why_not_started(failure))

    async def _list(self, client: Client, patience_s: float | None = None) -> None:
        tools: dict[str, ToolDefinition] = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            with anyio.move_on_after(patience_s) as wait:
                page = await client.list_tools(cursor=cursor)
            if wait.cancelled_caught:
                raise Refused("it did not list its tools in time")
            tools |= {tool.name: definition_of(tool) for tool in page.tools}
            if not (cursor := page.next_cursor):
                self.tools, self._listed_until = tools, time.monotonic() + _LIST_KEPT_S
                return
        raise Refused(f"its list of tools has more than {_MOST_PAGES} pages")

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self.forget_list()
