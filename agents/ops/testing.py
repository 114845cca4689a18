"""Tools and models for trying an agent with no key and no network."""

import asyncio
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from agents.errors import Refused
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn, text_of
from agents.ops.models import scripted
from agents.runtime import execute
from agents.runtime.authority import INVOKE
from agents.runtime.call import Call
from agents.runtime.registry import Input, operation


class Anything(Input):
    model_config = ConfigDict(extra="allow")
    _given: Any = None

    @model_validator(mode="wrap")
    @classmethod
    def _keep(cls, given: Any, build: Any) -> Any:
        anything = build({})
        anything._given = given
        return anything


class DelayInput(Input):
    delay: int = Field(ge=0, le=3_600_000, description="How long to wait, in milliseconds.")
    operation: str = Field(description="The path of the operation to run afterwards.")
    input: Any = Field(None, description="Its input.")


@operation("v/test/ops/echo", "Echo", INVOKE, read_only=True, example={"hello": "world"})
async def echo(call: Call, args: Anything) -> Any:
    """Return the input unchanged."""
    return args._given


@operation("v/test/ops/error", "Fail", INVOKE, read_only=True)
async def error(call: Call, args: Anything) -> Any:
    """Always fail, to show how an agent copes with a broken tool."""
    raise Refused("test_error failed, as it always does")


@operation("v/test/ops/delay", "Delay", INVOKE, example={"delay": 100, "operation": "v/test/ops/echo"})
async def delay(call: Call, args: DelayInput) -> Any:
    """Wait, then run another operation and return its output."""
    await asyncio.sleep(args.delay / 1000)
    return await execute.run(call.caller, args.operation, args.input)


@scripted("v/test/ops/llm", "Echoing model")
def echoing(request: ModelRequest) -> Turn:
    """Replies with the text of the last user message."""
    return _says(_last_question(request)[0])


@scripted("v/test/ops/toolllm", "Tool-calling model")
def tool_calling(request: ModelRequest) -> Turn:
    """Calls test_echo with the last user message, then reports the result."""
    question, results = _last_question(request)
    return _says(f"Tool returned: {text_of(results[-1])}") if results else _calls("test_echo", echo=question)


@scripted("v/test/ops/taskllm", "Task-completing model")
def task_completing(request: ModelRequest) -> Turn:
    """Completes any open task, and otherwise replies with text."""
    if _last_question(request)[0].startswith("[Tasks assigned to you]"):
        return _calls("complete_task", result={"answer": "done"})
    return _says("No task is open.")


@scripted("v/test/ops/subgoalechollm", "Subgoal-opening model")
def subgoal_opening(request: ModelRequest) -> Turn:
    """Opens one subgoal, in which it calls test_echo."""
    in_subgoal = any(
        m["role"] == "system" and text_of(m).startswith("[Ancestor Context]") for m in request.messages
    )
    if _last_question(request)[1]:
        return _says("sub done" if in_subgoal else "root done")
    return _calls("test_echo", echo="sub") if in_subgoal else _calls("subgoal", description="Echo a word.")


def _last_question(request: ModelRequest) -> tuple[str, list[Turn]]:
    """The last user message, and the tool results after it."""
    results: list[Turn] = []
    for message in reversed(request.messages):
        if message["role"] == "user":
            return text_of(message), results[::-1]
        if message["role"] == "tool":
            results.append(message)
    return "", results[::-1]


def _says(text: str) -> Turn:
    return {"role": "assistant", "content": text}


def _calls(name: str, **arguments: Any) -> Turn:
    return {"role": "assistant", "toolCalls": [{"id": f"call-{name}", "name": name, "arguments": arguments}]}
