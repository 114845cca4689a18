"""A check's reply, put through the harness."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents import config as operator
from agents.analysis.checks.shape import Check, Outcome
from agents.analysis.checks.snapshot import Seen
from agents.errors import Refused
from agents.harness.apply import Iteration, apply
from agents.harness.conversation import Conversation
from agents.harness.flavours import RECORDED
from agents.harness.frame import Frame, Task, open_frame
from agents.harness.identity import Identity
from agents.harness.loop import next_prompt
from agents.harness.palette import offered
from agents.harness.profile import Profile, Tool
from agents.harness.turns import ToolCall, Turn
from agents.harness.world import Answer, Harness
from agents.models.agents import OPERATOR, user_did
from agents.runtime.admission import read_input
from agents.runtime.authority import Caller, authorize
from agents.runtime.catalog import AGENT_PREFIX
from agents.runtime.registry import OPERATIONS
from agents.runtime.toolbox import run_as

# Asked before a tool runs for real. Raises Refused if it may not.
Permit = Callable[[Tool], Awaitable[None]]


async def no_live_tools(tool: Tool) -> None:
    raise Refused(f"results has nothing for the call of {tool.name}", field="results")


@dataclass(frozen=True)
class CheckTools:
    """A saved result stands in only for a call that the agent could still make."""

    check: Check
    tools: Mapping[str, Tool]
    caller: Caller
    permit: Permit

    async def known(self, calls: Sequence[ToolCall]) -> Mapping[str, Answer]:
        answers = {}
        for call in calls:
            tool, arguments = self.tools.get(call["name"]), call["arguments"]
            if tool is None or tool.source == "harness" or not isinstance(arguments, dict):
                continue  # The harness answers these itself.
            if tool.operation and (refusal := _refusal(self.caller, tool.operation, arguments)):
                answers[call["id"]] = Answer(f"Error: {refusal}", "none")
            elif call["id"] in self.check.results:
                answers[call["id"]] = Answer(self.check.results[call["id"]], "given")
            else:
                await (self.permit if tool.operation else no_live_tools)(tool)
        return answers

    async def run(self, operation: str, arguments: dict[str, Any]) -> Answer:
        return await run_as(self.caller, operation, arguments)

    async def read(self, paths: Sequence[str]) -> Mapping[str, Any]:
        return self.check.workspace


def _refusal(caller: Caller, path: str, arguments: dict[str, Any]) -> Refused | None:
    """What the operation's schema or the agent's caps have against a call, as far as no store is needed."""
    op = OPERATIONS.get(path)
    try:
        given = read_input(op, arguments).model_dump(by_alias=True) if op else {}
        if op and op.need.on != "agent":
            authorize(caller, path, op.need, given.get(op.need.key))
        elif not path.startswith(AGENT_PREFIX):
            caller.require("invoke", path)
    except Refused as refusal:
        return refusal
    return None


def opening(check: Check, profile: Profile, permit: Permit = no_live_tools) -> tuple[Harness, Frame]:
    owner, flavour = user_did(OPERATOR), profile.config.flavour
    history = Conversation(None if flavour is RECORDED else Identity(profile.did, owner, owner))
    task = None if check.task is None else Task("preview", check.task)
    given: Turn = {"role": "user", "content": check.task}
    inputs = [given] if task and given not in check.history else []
    frame = open_frame(flavour, history.add(check.history), inputs, task, check.pending, midway=True)
    caller = Caller(OPERATOR, profile.did.rpartition(":g:")[2], profile.config.caps, 1)
    tools = CheckTools(check, offered(profile, frame), caller, permit)
    return Harness(profile, tools, operator.settings().limits.calls_per_reply), frame


async def step(check: Check, profile: Profile, permit: Permit = no_live_tools) -> tuple[Seen, set[str]]:
    """What happened, and the ids of the calls whose results came from the check."""
    harness, frame = opening(check, profile, permit)
    if check.reply is None:
        return Seen((await next_prompt(harness, frame)).request), set()
    made = await apply(harness, frame, check.reply)
    prompt = await next_prompt(harness, frame if made.done else made.frame)
    calls = [
        {"name": c["name"], "arguments": c["arguments"], "failed": "isError" in c, "result": c["result"]}
        for c in made.calls
    ]
    response = made.terminal["value"] if made.terminal else made.response
    used = {call["id"] for call in made.calls if call["source"] == "given"}
    return Seen(prompt.request, calls, _outcome(made), response), used


def _outcome(made: Iteration) -> Outcome:
    if made.terminal:
        return "fails" if made.terminal["status"] == "failed" else "completes"
    return "ends" if made.done else "continues"
