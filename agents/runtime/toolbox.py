"""The tools of one step, query or cycle: given results, live operations and recorded results."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from agents.errors import Refused
from agents.harness.turns import ToolCall, Turn, result_of
from agents.harness.world import Answer
from agents.runtime import execute, served
from agents.runtime.authority import Caller
from agents.runtime.catalog import AGENT_PREFIX
from agents.runtime.registry import lookup
from agents.runtime.stage import Stage
from agents.store import inbox, recorded, workspace
from agents.store.entries import signature
from agents.store.threads import db

QUERY = "v/ops/agent/query"


class Toolbox:
    def __init__(
        self, stage: Stage, asker: Caller, given: Mapping[str, Any] | None = None, prior: Sequence[Turn] = ()
    ) -> None:
        self.stage = stage
        self.given = given or {}
        # Whoever asks, tools run as the agent, in its owner's workspace and under its caps.
        sessions = (*asker.sessions, stage.session.pk) if stage.session else asker.sessions
        agent, caps = stage.agent, stage.profile.config.caps
        self.caller = Caller(agent.owner_id, agent.name, caps, asker.depth + 1, asker.within, sessions)
        self.used = Counter(signature(call) for turn in prior for call in turn.get("toolCalls", ()))

    async def known(self, calls: Sequence[ToolCall]) -> Mapping[str, Answer]:
        answers = {
            call["id"]: Answer(self.given[call["id"]], "given") for call in calls if call["id"] in self.given
        }
        if self.stage.profile.config.is_recorded:
            live = {tool.name for tool in self.stage.profile.tools if tool.operation}
            rest = [call for call in calls if call["id"] not in answers and call["name"] not in live]
            answers |= await db(lambda: {call["id"]: self._recall(call) for call in rest})
        return answers

    async def run(self, operation: str, arguments: dict[str, Any]) -> Answer:
        return await run_as(self.caller, operation, arguments)

    async def read(self, paths: Sequence[str]) -> Mapping[str, Any]:
        return await db(self._read, paths)

    def _read(self, paths: Sequence[str]) -> dict[str, Any]:
        values = {}
        for path in paths:
            with suppress(Refused):
                values[path] = workspace.read(self.caller.user, path)
        return {path: value for path, value in values.items() if value is not workspace.ABSENT}

    def _recall(self, call: ToolCall) -> Answer:
        session, key = self.stage.session, signature(call)
        found = session and recorded.result_for(session, call, self.stage.at, self.used[key])
        self.used[key] += 1
        if not found:
            return Answer(f"Error: no result is known for {call['name']} with these arguments", "none")
        index, turn = found
        return Answer(
            result_of(turn), "recorded", turn.get("isError", False), turn.get("parts", []), {"index": index}
        )


async def run_as(caller: Caller, operation: str, arguments: dict[str, Any]) -> Answer:
    if operation.startswith(served.PREFIX):
        return await served.call_tool(caller, operation, arguments)
    if operation.startswith(AGENT_PREFIX):
        operation, arguments = QUERY, {"agentId": operation, "message": arguments.get("message")}
    run = _run_for_this_call if lookup(operation).job else execute.run
    return Answer(await run(caller, operation, arguments))


async def _run_for_this_call(caller: Caller, operation: str, arguments: dict[str, Any]) -> Any:
    starting = asyncio.create_task(execute.start(caller, operation, arguments))
    try:
        return await (await asyncio.shield(starting)).result()
    except asyncio.CancelledError:
        with suppress(Refused):
            job_id = (await starting).job.jid
            if lookup(operation).accept:
                await db(inbox.stop_waiting, job_id)
            else:  # No one is left to read the result, so the job must stop calling models and tools.
                await execute.cancel(caller, job_id)
        raise
