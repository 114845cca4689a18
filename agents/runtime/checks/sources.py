"""The agent that a check names, read from the user's config file as it is now."""

import json
from pathlib import Path
from typing import Any

from agents import jsontext
from agents.analysis.checks import yamltext
from agents.errors import Refused
from agents.harness.config import AgentConfig, read_config
from agents.harness.profile import Profile, Tool
from agents.models.agents import OPERATOR, user_did
from agents.runtime.catalog import resolve_tools

VENUE_NAME = "Venue"  # Not the operator's name for it, which differs between a laptop and CI.


def read_agent(path: Path) -> tuple[str, AgentConfig]:
    """The file holds a config, or the `{agentId, config}` that agent/create takes."""
    document = None
    try:
        data = path.read_bytes()
        if path.suffix.lower() == ".json":
            value = jsontext.parse(data.decode(json.detect_encoding(data)))
        else:
            value = (document := yamltext.load(data)).value
        wrapped = isinstance(value, dict) and "config" in value
        config: Any = value["config"] if wrapped else value
        if not isinstance(config, dict):
            raise Refused("it must hold an agent's config")
        return str(value.get("agentId", "agent")), read_config(config)
    except OSError as error:
        raise Refused(f"the agent file {path} cannot be read: {error.strerror}", field="agent") from None
    except ValueError as error:  # Text that is not UTF-8, or a NUL in the path.
        raise Refused(f"the agent file {path} cannot be read: {error}", field="agent") from None
    except Refused as refusal:
        line = refusal.line if isinstance(refusal, yamltext.BadFile) else None
        if document and refusal.field:
            line = document.line_of(refusal.field if wrapped else refusal.field.removeprefix("config."))
        raise Refused(
            f"the agent file {path}{f':{line}' if line else ''}: {refusal}", field="agent"
        ) from None


async def profile_of(name: str, config: AgentConfig, owner: str = OPERATOR) -> Profile:
    tools, unavailable = await resolve_tools(owner, config)
    if config.is_recorded:
        bound = {tool.name: tool.operation for tool in tools}
        defined = (
            Tool(tool.plain(), "recorded", bound.get(tool.name)) for tool in config.tool_definitions or ()
        )
        tools = [*defined, *tools]
    return Profile(config, f"{user_did(OPERATOR)}:g:{name}", VENUE_NAME, tools, unavailable)
