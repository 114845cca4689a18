"""Turning the entries of an agent's `tools` into tools that a model can be offered."""

from agents.harness.config import AgentConfig, ToolEntry
from agents.harness.palette import CONTROLS
from agents.harness.profile import Tool
from agents.harness.turns import ToolDefinition
from agents.runtime.registry import OPERATIONS


async def resolve_tools(owner: str, config: AgentConfig) -> tuple[list[Tool], list[dict[str, str]]]:
    """The tools that resolve, and the `{operation, reason}` of each entry that does not."""
    tools, unavailable = [], []
    for entry in config.tools:
        if op := OPERATIONS.get(entry.operation.removeprefix("/")):
            own: ToolDefinition = {
                "name": op.tool_name,
                "description": op.description,
                "parameters": op.input_schema,
            }
            tools.append(_offer(entry, op.path, own))
        elif entry.operation not in CONTROLS:
            unavailable.append({"operation": entry.operation, "reason": "no operation has this path"})
    return tools, unavailable


def _offer(entry: ToolEntry, path: str, own: ToolDefinition) -> Tool:
    description = f"Operation: {path}\n\n{entry.description or own['description']}"
    return Tool({**own, "name": entry.name or own["name"], "description": description}, "config", path)
