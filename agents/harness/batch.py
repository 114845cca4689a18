"""Running one reply's calls: neighbours together, control tools alone, and one result for each."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from agents import jsontext
from agents.harness.controls import Controls
from agents.harness.profile import Tool
from agents.harness.turns import ToolCall, Turn, is_failure, tool_turn
from agents.harness.world import Answer, Harness

_NOT_EXECUTED = Answer("Error: not executed, because an earlier call in this reply ended the goal", "none")


class CallReport(TypedDict):
    id: str
    name: str
    arguments: Any
    result: Any
    source: str
    isError: NotRequired[bool]
    ms: NotRequired[int]
    index: NotRequired[int]  # The turn that a recorded result came from.
    notice: NotRequired[str]
    frame: NotRequired[dict[str, Any]]  # A subgoal's model calls.


@dataclass(frozen=True)
class Answered:
    call: ToolCall
    answer: Answer
    ms: int | None

    @property
    def failed(self) -> bool:
        return self.answer.failed or is_failure(self.answer.result)

    def turn(self) -> Turn:
        turn = tool_turn(self.call["id"], self.call["name"], self.answer.result)
        if self.failed:
            turn["isError"] = True
        if self.answer.parts:
            turn["parts"] = self.answer.parts
        return turn

    def report(self) -> CallReport:
        call, answer = self.call, self.answer
        report = {"id": call["id"], "name": call["name"], "arguments": call["arguments"]}
        report |= {"result": {} if answer.result is None else answer.result, "source": answer.source}
        if self.failed:
            report["isError"] = True
        if self.ms is not None:
            report["ms"] = self.ms
        if sent := call.get("raw", {}).get("encodedTwice"):
            report["notice"] = f"The arguments were encoded twice, and were decoded once more: {sent}"
        return cast(CallReport, report | answer.notes)


async def run_batch(
    harness: Harness, calls: Sequence[ToolCall], tools: Mapping[str, Tool], controls: Controls
) -> list[Answered]:
    known = await harness.tools.known(calls)

    def is_control(call: ToolCall) -> bool:
        return call["name"] in tools and tools[call["name"]].source == "harness"

    async def dispatch(call: ToolCall) -> Answer:
        name, arguments = call["name"], call["arguments"]
        if call["id"] in known:
            return known[call["id"]]
        if name not in tools:
            return Answer(f"Error: unknown tool {name}. Tools offered: {', '.join(tools) or 'none'}", "none")
        if not isinstance(arguments, dict):
            return Answer(
                f"Error: the arguments are not a JSON object: {jsontext.as_text(arguments)}", "none"
            )
        if operation := tools[name].operation:
            return await _run_operation(harness, operation, arguments)
        return await controls.run(name, arguments)

    async def answer(call: ToolCall) -> Answered:
        if controls.terminal:
            return Answered(call, _NOT_EXECUTED, None)
        start = harness.now()
        return Answered(call, await dispatch(call), harness.now() - start)

    answered: list[Answered] = []
    for alone, group in groupby(calls, is_control):
        runs = map(answer, group)
        answered += [await run for run in runs] if alone else await asyncio.gather(*runs)
    return answered


async def _run_operation(harness: Harness, operation: str, arguments: dict[str, Any]) -> Answer:
    limit = harness.profile.config.tool_timeout
    try:
        async with asyncio.timeout(limit / 1000) as deadline:
            return await harness.tools.run(operation, arguments)
    except Exception as error:
        if deadline.expired():
            return Answer(f"Error: tool call timed out after {limit}ms")
        return Answer(f"Error: {str(error) or type(error).__name__}")
