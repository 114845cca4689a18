"""What the demo agents are set up with: the same operations that a user has."""

from collections.abc import Mapping
from typing import Any

from agents.runtime import execute
from agents.runtime.authority import OWNER


async def run(op: str, /, **given: Any) -> Any:
    return await execute.run(OWNER, f"v/ops/{op}", given)


async def stock(values: Mapping[str, Any]) -> None:
    """Never over something that the user already keeps at a path."""
    for path, value in values.items():
        if not (await run("covia/read", path=path))["exists"]:
            await run("covia/write", path=path, value=value)


async def converse(agent: str, title: str, *messages: str) -> str:
    """Chat in a new session, and return its id."""
    ref = {"agentId": agent}
    for message in messages:
        ref["sessionId"] = (await run("agent/chat", **ref, message=message))["sessionId"]
    await run("agent/rename-session", **ref, title=title)
    return ref["sessionId"]
