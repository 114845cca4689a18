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
        ref["sessionId"] = (await _chat(**ref, message=message))["sessionId"]
    await run("agent/rename-session", **ref, title=title)
    return ref["sessionId"]


async def _chat(agentId: str, message: str, sessionId: str | None = None) -> Any:
    from dataclasses import replace

    from agents.harness import loop
    from agents.harness.frame import open_frame
    from agents.runtime.models import model_for
    from agents.runtime.stage import set_stage
    from agents.runtime.toolbox import Toolbox
    from agents.store import agents, sessions
    from agents.store.threads import db

    agent: Any = await db(agents.find, OWNER.user, agentId)
    session: Any = await (db(sessions.find, agent, sessionId) if sessionId else db(sessions.create, agent))
    stage = await set_stage(agent, session)

    async def record(entries: Any) -> None:
        await db(sessions.append, session, entries)

    turn: Any = {"role": "user", "content": message, "caller": OWNER.did}
    await record([turn])
    config = stage.profile.config
    harness = replace(stage.harness(Toolbox(stage, OWNER)), record=record)
    frame = open_frame(config.flavour, stage.conversation, [turn])
    await loop.run(harness, model_for(OWNER.user, config), frame, loop.Trace())
    return {"sessionId": session.sid}
