"""A tool of /mcp/debug, which is a small view of one or two operations."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from agents.api.debug.fitting import fits
from agents.runtime import execute
from agents.runtime.address import url_for
from agents.runtime.authority import Caller
from agents.runtime.registry import lookup

Json = dict[str, Any]


@dataclass(frozen=True)
class Asked:
    caller: Caller
    site: str  # The address by which the client reached Venue.

    async def run(self, op: str, given: Json) -> Json:
        output: Json = await execute.run(self.caller, f"v/ops/{op}", given)
        return output

    async def page(self, op: str, given: Json, size: str = "limit") -> Json:
        """Asks for less until the answer fits, so that its `next` stays true."""
        amount = given.get(size) or lookup(f"v/ops/{op}").input.model_fields[size].default
        output = await self.run(op, given)
        while not fits(output, spare=1500) and amount > 1:
            amount = amount * 2 // 3
            output = await self.run(op, given | {size: amount})
        return output

    def url(self, session: Mapping[str, Any], page: str = "", **query: Any) -> str:
        return self.site + url_for(session["agentId"], session["sessionId"], page, **query)


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    run: Callable[[Asked, Json], Awaitable[Json]]
    op: str | None = None  # Its arguments are this operation's,
    without: tuple[str, ...] = ()  # except these,
    extra: Json = field(default_factory=dict)  # and with these.
    required: tuple[str, ...] | None = None  # Default: as the operation requires.
    read_only: bool = True
    open_world: bool = False  # It runs an agent's tools or calls a model.
    destructive: bool = False

    def listing(self) -> Json:
        base = lookup(f"v/ops/{self.op}").input_schema if self.op else {"properties": {}}
        shared = {key: value for key, value in base["properties"].items() if key not in self.without}
        required = base.get("required", []) if self.required is None else list(self.required)
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": {"type": "object", "properties": shared | self.extra, "required": required},
            "annotations": {
                "readOnlyHint": self.read_only,
                "destructiveHint": self.destructive,
                "openWorldHint": self.open_world,
            },
        }


def text(description: str) -> Json:
    return {"type": "string", "description": description}
