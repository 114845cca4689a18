"""Reply to calls, turns and outcome: one iteration of any harness."""

from dataclasses import dataclass, field, replace
from typing import Any

from agents import jsontext
from agents.errors import Refused, TooLarge
from agents.harness.batch import CallReport, run_batch
from agents.harness.controls import TERMINALS, Controls, Subgoal, Terminal, skip_subgoal
from agents.harness.flavours import GOALTREE
from agents.harness.frame import Frame
from agents.harness.palette import offered
from agents.harness.reply import with_spelled_call
from agents.harness.schemas import conforming
from agents.harness.turns import Turn, is_record, text_of
from agents.harness.world import Harness


@dataclass
class Iteration:
    frame: Frame  # With everything that the iteration added.
    turns: list[Turn] = field(default_factory=list)  # The reply first.
    calls: list[CallReport] = field(default_factory=list)
    terminal: Terminal | None = None
    done: bool = False
    response: Any = None


async def apply(
    harness: Harness, frame: Frame, reply: Turn, number: int = 0, subgoal: Subgoal = skip_subgoal
) -> Iteration:
    """`reply` comes from `read_reply`, and `number` counts this frame's iterations from 0."""
    tools = offered(harness.profile, frame)
    terminals = [name for name in TERMINALS if name in tools and tools[name].source == "harness"]
    reply = with_spelled_call(reply, terminals if frame.task_open or not frame.task else (), number)
    calls = reply.get("toolCalls", [])
    if len(calls) > harness.max_calls:
        raise TooLarge(
            f"the reply has {len(calls)} calls; the limit is {harness.max_calls}"
            " (limits.calls_per_reply in venue.toml)"
        )

    iteration = Iteration(frame)
    # The reply is recorded before its calls run, so that a crash can never run them again.
    await _add(harness, iteration, [reply])
    if not calls:
        await _end_with_text(harness, iteration, text_of(reply))
        return iteration

    controls = Controls(harness.profile, iteration.frame, text_of(reply), subgoal)
    answered = await run_batch(harness, calls, tools, controls)
    iteration.calls = [call.report() for call in answered]
    await _add(harness, iteration, [call.turn() for call in answered], [call.ms for call in answered])
    if controls.summary is not None:
        folded = iteration.frame.conversation.turns
        record: Turn = {"summary": controls.summary, "turns": folded, "created": harness.now()}
        await _add(harness, iteration, [{**record, "caller": harness.profile.did}])
    if controls.terminal:
        await _end_with_terminal(harness, iteration, controls.terminal)
    return iteration


async def _add(
    harness: Harness, iteration: Iteration, entries: list[Turn], times: list[int | None] | None = None
) -> None:
    timed = zip(entries, times or [None] * len(entries), strict=True)
    await harness.record([entry if ms is None else {**entry, "ms": ms} for entry, ms in timed])
    iteration.frame = iteration.frame.add(entries)
    iteration.turns += [entry for entry in entries if not is_record(entry)]


async def _end_with_text(harness: Harness, iteration: Iteration, text: str) -> None:
    schema = None if iteration.frame.ancestry else harness.profile.config.output_schema
    try:
        iteration.response = text if schema is None else conforming(text, schema)
        iteration.done = True
    except Refused as mismatch:
        advice = f"Answer with JSON or call complete: {mismatch}"
        await _add(harness, iteration, [{"role": "user", "content": advice}])


async def _end_with_terminal(harness: Harness, iteration: Iteration, terminal: Terminal) -> None:
    iteration.terminal = terminal
    iteration.frame = replace(iteration.frame, task_open=False)
    if harness.profile.config.flavour is GOALTREE:
        prefix = "Goal failed: " if terminal["status"] == "failed" else ""
        closing = prefix + jsontext.as_text(terminal["value"])
        await _add(harness, iteration, [{"role": "assistant", "content": closing}])
        iteration.done, iteration.response = True, terminal["value"]
