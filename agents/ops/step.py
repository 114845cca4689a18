"""Seeing what the model would be sent, and stepping a reply through the harness."""

from dataclasses import replace
from typing import Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents.config import WireFormat
from agents.errors import Refused
from agents.harness import chain
from agents.harness.apply import apply
from agents.harness.batch import CallReport
from agents.harness.controls import Terminal
from agents.harness.frame import Frame, Task, open_frame
from agents.harness.loop import next_prompt
from agents.harness.prompt import Report
from agents.harness.reply import read_reply
from agents.harness.turns import Turn
from agents.harness.validation import checked_turn
from agents.harness.world import Harness
from agents.ops.shapes import AgentInput, ConfigChange, NotNull, SessionId
from agents.runtime import prompts
from agents.runtime.authority import ADMINISTER, READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.stage import Stage, set_stage
from agents.runtime.toolbox import Toolbox


class ContextInput(AgentInput):
    message: Any = Field(
        None, description="A message to suppose has arrived: text, or {message, caller?} to say who sent it."
    )
    messages: list[Any] | None = Field(None, description="Several such messages.")
    pending: list[dict[str, Any]] | None = Field(
        None, description="Job results to suppose have arrived, each {jobId, status, output}. llmagent only."
    )
    task: Any = Field(None, description="A task's input: llmagent's open task, or goaltree's goal.")
    session_id: SessionId | None = None
    at: int | None = Field(None, description="Use the conversation as it stood before this index.")
    prior: list[Any] | None = Field(
        None,
        description="Turns to append first. To chain steps, pass the earlier step's `prior`, then its"
        " message or task as a user turn, then its `turns`.",
    )
    config: ConfigChange | None = Field(
        None, description="Merged over the agent's config, for this call alone."
    )
    provider: WireFormat | None = Field(
        None, description="Also report the exact request body in this format, and the repairs that it took."
    )


class StepInput(ContextInput):
    assistant: NotNull = Field(
        description="The reply to step: text, or {content?, toolCalls?: [{id?, name, arguments?}]}."
        ' Text that spells a control tool, such as complete_task {"result": 4}, counts as that call.'
    )
    results: dict[str, Any] | None = Field(None, description="Results by call id. Those calls do not run.")


class StepOutput(TypedDict):
    assistant: Turn
    turns: list[Turn]
    calls: list[CallReport]
    done: bool
    terminal: NotRequired[Terminal]
    response: NotRequired[Any]
    next: NotRequired[Report]


@operation(
    "v/ops/agent/context",
    "Show the prompt",
    READ,
    read_only=True,
    example={"agentId": "support", "message": "Where is order 4417?"},
)
async def context(call: Call, args: ContextInput) -> Report:
    """Show exactly what the agent's model would be sent: messages, tools and budget. Calls no model and
    changes nothing."""
    stage, harness, frame = await prepare(call, args)
    report = await _report(call, args, stage, harness, frame, key=None)
    if stage.session and (tokens := stage.session.tokens):
        report["sessionTokens"] = tokens
    return report


@operation(
    "v/ops/agent/step",
    "Step a reply",
    ADMINISTER,
    job=True,
    example={
        "agentId": "support",
        "message": "Where is order 4417?",
        "assistant": {"toolCalls": [{"name": "covia_read", "arguments": {"path": "w/orders/4417"}}]},
    },
)
async def step(call: Call, args: StepInput) -> StepOutput:
    """Run one iteration of the agent's harness on a reply that you write, without calling the model. You
    get the calls with their results, the turns that would be appended, and the next prompt.

    Tools really run, as the agent and under its caps, so their side effects are real. The agent's
    sessions, tasks and timeline stay as they were: a terminal call is checked and reported but resolves
    nothing, and a subgoal is not opened."""
    reply = read_reply(args.assistant)
    if unknown := set(args.results or ()) - {made["id"] for made in reply.get("toolCalls", ())}:
        # Otherwise a mistyped id would run the very call that it was meant to hold back.
        raise Refused(f"results names no call of this reply: {', '.join(sorted(unknown))}", field="results")
    stage, harness, frame = await prepare(call, args, args.results)
    iteration = await apply(harness, frame, reply)
    output: StepOutput = {
        "assistant": iteration.turns[0],
        "turns": iteration.turns,
        "calls": iteration.calls,
        "done": iteration.done,
    }
    if iteration.terminal:
        output["terminal"] = iteration.terminal
    if iteration.done:
        output["response"] = iteration.response
    else:
        output["next"] = await _report(call, args, stage, harness, iteration.frame, key="next")
    return output


async def prepare(
    call: Call, args: ContextInput, results: dict[str, Any] | None = None
) -> tuple[Stage, Harness, Frame]:
    """Everything that the supposed call would run on."""
    prior, inputs = supposed_turns(args)
    task = None if args.task is None else Task("preview", args.task)
    stage = await set_stage(call.agent, call.optional_session(args.session_id), args.at, args.config)
    config = stage.profile.config
    history = chain.continued(stage.conversation, chain.with_compactions(config, prior))
    midway = args.at is not None or bool(prior)
    frame = open_frame(config.flavour, history, inputs, task, args.pending or (), midway)
    if chain.resolves(prior, task_turn(args.task)):
        frame = replace(frame, task_open=False)
    return stage, stage.harness(Toolbox(stage, call.caller, results, prior)), frame


def supposed_turns(args: ContextInput) -> tuple[list[Turn], list[Turn]]:
    """The turns to append first, and the user turns that then arrive."""
    prior = [checked_turn(turn, f"prior[{index}]") for index, turn in enumerate(args.prior or ())]
    arrived = [message for message in (args.message, *(args.messages or ())) if message is not None]
    inputs = [_user_turn(message) for message in arrived]
    if args.task is not None and task_turn(args.task) not in prior:  # In a chain of steps it arrives once.
        inputs.append(task_turn(args.task))
    return prior, inputs


def task_turn(task: Any) -> Turn:
    return {"role": "user", "content": task}


def _user_turn(message: Any) -> Turn:
    if not (isinstance(message, dict) and "message" in message and message.keys() <= {"message", "caller"}):
        return {"role": "user", "content": message}
    caller = {} if message.get("caller") is None else {"caller": message["caller"]}
    return checked_turn({"role": "user", "content": message["message"], **caller}, "message")


async def _report(
    call: Call, args: ContextInput, stage: Stage, harness: Harness, frame: Frame, key: str | None
) -> Report:
    prompt = await next_prompt(harness, frame)
    call.prompt = prompts.fold(prompt, stage.history, stage.conversation, key=key, provider=args.provider)
    return prompts.report(prompt, args.provider)
