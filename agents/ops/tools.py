"""Tools that reach outside Venue: the operator's tool servers, and the web."""

import asyncio
from typing import Any

from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.errors import Forbidden, NotFound, Refused
from agents.harness.config import read_config
from agents.harness.turns import is_failure
from agents.outbound import web
from agents.runtime import served
from agents.runtime.authority import INVOKE, OWN, OWNER
from agents.runtime.call import Call
from agents.runtime.registry import FAMILIES, Input, Operation, operation


class GetInput(Input):
    url: str = Field(description="An http or https URL.")
    headers: dict[str, str] = Field({}, description="Request headers.")
    query_params: dict[str, str | int | float | bool] = Field({}, description="Added to the URL's query.")


class RestartInput(Input):
    name: str = Field(description="The NAME of [mcp.NAME] in venue.toml.")


class Arguments(Input):
    model_config = ConfigDict(extra="allow")


class Servers(TypedDict):
    servers: list[served.ServerStatus]


@operation("v/ops/http/get", "Fetch a URL", INVOKE)
async def get(call: Call, args: GetInput) -> web.Fetched:
    """Fetch a URL, following redirects, and return its status, its body as text and its headers. Private
    and local addresses are refused unless the operator has allowed them."""
    return await web.get(args.url, args.headers, args.query_params)


@operation("v/ops/tools/servers", "List tool servers", OWN, read_only=True, example={})
async def servers(call: Call, args: Input) -> Servers:
    """The tool servers that you may use, each with its tools or the reason that it cannot be reached."""
    return {"servers": await served.statuses(call.caller.user)}


@operation("v/ops/tools/restart", "Restart a tool server", OWN)
async def restart(call: Call, args: RestartInput) -> served.ServerStatus:
    """Start a tool server anew, so that it runs your latest code. Calls under way on it fail. This is for
    the operator alone."""
    if call.caller.user != OWNER.user:
        raise Forbidden("Only the operator may restart a tool server")
    await served.server_for(call.caller.user, args.name).stop()
    return await served.status_of(args.name)


def _served_tool(path: str) -> Operation:
    name, tool = served.split(path)
    if not tool or jsontext.printable(path) != path:
        raise NotFound(
            f"Unknown operation {path[:200]}: a server's tool is v/mcp/NAME/TOOL", field="operation"
        )

    async def run(call: Call, args: Arguments) -> Any:
        limit = read_config({}).tool_timeout
        try:
            async with asyncio.timeout(limit / 1000):
                answer = await served.call_tool(call.caller, path, args.model_extra or {})
        except TimeoutError:
            raise Refused(f"tool call timed out after {limit}ms") from None
        if is_failure(answer.result):
            raise Refused(jsontext.as_text(answer.result).removeprefix("Error:").strip())
        return {"result": answer.result, "parts": answer.parts} if answer.parts else answer.result

    return Operation(path, tool, f"A tool of the server {name}.", run, Arguments, Any, INVOKE)


FAMILIES[served.PREFIX] = _served_tool
