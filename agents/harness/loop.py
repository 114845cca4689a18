"""The cycle: assemble, ask the model, apply its reply, and again until the frame is done."""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Any, NotRequired

from typing_extensions import TypedDict

from agents import jsontext
from agents.errors import ModelFailed, ModelTimedOut, Refused
from agents.harness.apply import apply
from agents.harness.assemble import assemble
from agents.harness.controls import Terminal
from agents.harness.flavours import GOALTREE
from agents.harness.frame import Frame
from agents.harness.prompt import Prompt
from agents.harness.reply import read_reply
from agents.harness.turns import Tokens, Turn, sum_tokens
from agents.harness.world import Answer, Harness, Model, keep_nothing


class Inference(TypedDict):
    """One model call, and the tool calls that its reply made."""

    ts: int
    ms: int
    op: str
    model: NotRequired[str]
    reply: NotRequired[Turn]
    error: NotRequired[str]
    calls: NotRequired[list[dict[str, Any]]]


@dataclass
class Trace:
    """What a cycle has done so far. Its caller holds it, so it outlives a failure."""

    inferences: list[Inference] = field(default_factory=list)
    usage: list[Tokens | None] = field(default_factory=list)  # Shared with the traces of subgoals.
    task: Terminal | None = None  # How llmagent resolved its task, once it has.

    @property
    def tokens(self) -> Tokens | None:
        return sum_tokens(self.usage)


@dataclass(frozen=True)
class Outcome:
    response: Any
    failed: bool = False  # A goaltree frame gave up or ran out of iterations.
    exhausted: bool = False

    @property
    def reason(self) -> str:
        return failure_reason(self.response)


def failure_reason(value: Any) -> str:
    only_reason = isinstance(value, dict) and value.keys() == {"reason"}
    return jsontext.as_text(value["reason"] if only_reason else value)


async def next_prompt(harness: Harness, frame: Frame) -> Prompt:
    paths = [entry.ref for entry in harness.profile.config.context if entry.ref]
    return assemble(harness.profile, frame, await harness.tools.read(paths) if paths else {}, harness.now())


async def run(harness: Harness, model: Model, frame: Frame, trace: Trace) -> Outcome:
    """Raises ModelFailed if the model fails, or if a flat agent reaches its iteration limit."""

    async def subgoal(child: Frame) -> Answer:
        inner = Trace(usage=trace.usage)
        outcome = await run(replace(harness, record=keep_nothing), model, child, inner)
        result = {"status": "failed" if outcome.failed else "complete", "result": outcome.response}
        return Answer(result, notes={"frame": {"inferences": inner.inferences}})

    config = harness.profile.config
    for number in range(config.iterations):
        reply = await _whole_reply(harness, model, await next_prompt(harness, frame), trace)
        iteration = await apply(harness, frame, reply, number, subgoal)
        if ran := [call for call in iteration.calls if "ms" in call]:
            trace.inferences[-1]["calls"] = [
                {k: v for k, v in call.items() if k != "arguments"} for call in ran
            ]
        if iteration.done:
            return Outcome(
                iteration.response, bool(iteration.terminal and iteration.terminal["status"] == "failed")
            )
        trace.task = iteration.terminal or trace.task
        frame = iteration.frame
    if config.flavour is GOALTREE:
        return Outcome(f"Max iterations reached ({config.iterations})", failed=True, exhausted=True)
    raise ModelFailed(f"The iteration limit of {config.iterations} was reached (config.maxToolIterations)")


async def _whole_reply(harness: Harness, model: Model, prompt: Prompt, trace: Trace) -> Turn:
    for _ in range(2):
        reply = await infer(harness, model, prompt, trace)
        if reply.get("finishReason") != "length":
            return reply
    raise ModelFailed("The model's reply was cut off twice (finishReason: length). Raise config.maxTokens.")


async def infer(harness: Harness, model: Model, prompt: Prompt, trace: Trace) -> Turn:
    """One model call, noted in the trace whether or not it succeeds."""
    inference: Inference = {"ts": harness.now(), "ms": 0, "op": model.path}
    if "model" in prompt.facts:
        inference["model"] = prompt.facts["model"]
    trace.inferences.append(inference)
    try:
        inference["reply"] = await _ask(model, prompt, harness.profile.config.model_timeout)
        reply = read_reply(inference["reply"], "reply")
    except Refused as error:
        failure = error if isinstance(error, ModelFailed) else ModelFailed(str(error))
        failure.reply = failure.reply or inference.get("reply")
        inference["error"] = str(error)
        trace.usage.append(failure.reply and failure.reply.get("tokens"))
        raise failure from None
    finally:
        inference["ms"] = harness.now() - inference["ts"]
    trace.usage.append(reply.get("tokens"))
    return {**reply, "ms": inference["ms"]}


async def _ask(model: Model, prompt: Prompt, limit_ms: int) -> Turn:
    try:
        async with asyncio.timeout(limit_ms / 1000):
            return await model(prompt)
    except TimeoutError:
        raise ModelTimedOut(f"The model timed out after {limit_ms}ms (config.llmTimeoutMs)") from None
