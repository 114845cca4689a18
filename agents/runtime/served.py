"""Tools that the operator's MCP servers serve, as `v/mcp/NAME/TOOL`, and who may use them."""

import asyncio
from typing import Any, NotRequired

from typing_extensions import TypedDict

from agents import config
from agents.errors import Forbidden, NotFound, Refused
from agents.harness.turns import ToolDefinition
from agents.harness.world import Answer
from agents.models.agents import OPERATOR
from agents.outbound import toolservers
from agents.runtime.authority import INVOKE, Caller, authorize

PREFIX = "v/mcp/"


class ServerStatus(TypedDict):
    name: str
    operation: str  # What to put in an agent's `tools` for all of its tools.
    transport: str  # "stdio" or "http"
    reachable: bool
    tools: list[str]
    error: NotRequired[str]


def split(path: str) -> tuple[str, str]:
    """The server's name, and the tool's if the path has one."""
    name, _, tool = path.removeprefix(PREFIX).partition("/")
    return name, tool


def granted(user: str) -> list[str]:
    """Tool servers run with the operator's rights, so anyone else needs a grant."""
    settings = config.settings()
    grants = settings.users.get(user, config.Grants())
    return [name for name in settings.mcp if user == OPERATOR or name in grants.mcp]


def server_for(user: str, name: str) -> toolservers.ToolServer:
    if name in granted(user):
        return toolservers.named(name)
    if user == OPERATOR:
        raise NotFound(f"venue.toml has no tool server [mcp.{name[:200]}]", field="operation")
    raise Forbidden(
        f"The operator has not granted {PREFIX}{name[:200]}: see mcp under [users.{user}] in venue.toml"
    )


async def definitions(user: str, path: str) -> dict[str, ToolDefinition]:
    """By path, the one tool that `path` names, or all of a server's."""
    name, wanted = split(path)
    tools = await server_for(user, name).tools()
    if wanted and wanted not in tools:
        raise NotFound(f"Tool server {name} has no tool {wanted[:200]}")
    return {f"{PREFIX}{name}/{tool}": tools[tool] for tool in ([wanted] if wanted else tools)}


async def call_tool(caller: Caller, path: str, arguments: dict[str, Any]) -> Answer:
    authorize(caller, path, INVOKE, None)
    name, tool = split(path)
    return await server_for(caller.user, name).call(tool, arguments)


async def statuses(user: str) -> list[ServerStatus]:
    """Whether each server that the user may use is reachable. It starts those that are not running."""
    return list(await asyncio.gather(*map(status_of, granted(user))))


async def status_of(name: str) -> ServerStatus:
    transport = "http" if config.settings().mcp[name].url else "stdio"
    status = ServerStatus(name=name, operation=PREFIX + name, transport=transport, reachable=True, tools=[])
    try:
        status["tools"] = list(await toolservers.named(name).tools(check=True))
    except Refused as refusal:
        status["reachable"], status["error"] = False, str(refusal)
    return status
