"""Turning the entries of an agent's `tools` into tools that a model can be offered."""

import asyncio
import re

from agents.errors import NotFound, Refused
from agents.harness.config import AgentConfig, ToolEntry
from agents.harness.palette import CONTROLS
from agents.harness.profile import Tool
from agents.harness.turns import ToolDefinition
from agents.models import Agent
from agents.runtime import served
from agents.runtime.registry import OPERATIONS
from agents.store import agents
from agents.store.threads import db

AGENT_PREFIX = "g/"

_QUESTION = {
    "type": "object",
    "properties": {"message": {"type": "string", "description": "The question, with all that it needs."}},
    "required": ["message"],
}


async def resolve_tools(owner: str, config: AgentConfig) -> tuple[list[Tool], list[dict[str, str]]]:
    """The tools that resolve, and the `{operation, reason}` of each entry that does not."""
    entries = [entry for entry in config.tools if entry.operation not in CONTROLS]
    paths = [entry.operation.removeprefix("/") for entry in entries]
    # Side by side, since each may have a server to start.
    outside = [path for path in paths if path not in OPERATIONS]
    found = dict(zip(outside, await asyncio.gather(*(_find(owner, path) for path in outside)), strict=True))
    tools: list[Tool] = []
    unavailable = []
    for entry, path in zip(entries, paths, strict=True):
        named = found[path] if path in found else _built_in(path)
        if isinstance(named, str):
            unavailable.append({"operation": entry.operation, "reason": named})
        else:
            # One name and description cannot stand for all of a server's tools.
            tools += (_offer(own, at, entry if at == path else None) for at, own in named.items())
    return tools, unavailable


def _built_in(path: str) -> dict[str, ToolDefinition]:
    op = OPERATIONS[path]
    return {path: {"name": op.tool_name, "description": op.description, "parameters": op.input_schema}}


async def _find(owner: str, path: str) -> dict[str, ToolDefinition] | str:
    """The definitions by path, or why there are none."""
    try:
        if path.startswith(served.PREFIX):
            return await served.definitions(owner, path)
        if path.startswith(AGENT_PREFIX):
            return {path: await db(_agent_as_tool, owner, path)}
    except Refused as refusal:
        return str(refusal)
    return "no operation has this path"


def _agent_as_tool(owner: str, path: str) -> ToolDefinition:
    _, name = agents.read_reference(path, owner, "An agent's path")
    agent = agents.find(owner, name)
    if agent is None or agent.status == Agent.Status.TERMINATED:
        raise NotFound(f"Agent {name} not found")
    return {
        "name": "ask_" + re.sub(r"\W", "_", name),
        "description": f"Ask the agent {name} one question. It does not see this conversation.",
        "parameters": _QUESTION,
    }


def _offer(own: ToolDefinition, path: str, entry: ToolEntry | None) -> Tool:
    name, description = (entry.name, entry.description) if entry else (None, None)
    description = f"Operation: {path}\n\n{description or own['description']}".rstrip()
    return Tool({**own, "name": name or own["name"], "description": description}, "config", path)
