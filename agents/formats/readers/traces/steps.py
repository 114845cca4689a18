"""The spans or runs of a trace, placed in their tree and put in time order."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from agents.formats.transcript import Setup
from agents.harness.turns import ToolCall, Turn


@dataclass
class ModelCall:
    prompt: list[Turn]  # The whole history as sent, without the system prompt.
    reply: list[Turn]
    setup: Setup = field(default_factory=Setup)
    error: str | None = None
    response: str | None = None  # The same wherever one response was traced.
    is_agent: bool = False  # An agent's overall input and output, of use only where no model call was traced.
    is_cut: bool = False  # The tracer had no room for the start or the end of its prompt.


@dataclass
class ToolRun:
    call: ToolCall
    result: Turn


@dataclass
class Step:
    id: str
    parent: str
    trace: str
    start: int
    end: int
    program: str | None = None
    conversation: str | None = None
    work: ModelCall | ToolRun | None = None
    facts: dict[str, Any] = field(default_factory=dict)  # Of the program that made it.
    under: str | None = None  # The id of the tool run that this is part of.

    @property
    def place(self) -> tuple[str, str | None]:
        """Steps in different places belong to different agents."""
        return self.conversation or self.trace, self.under


def arrange(steps: Iterable[Step]) -> list[Step]:
    """The model calls and tool runs, each once, in time order."""
    traces: dict[str, dict[str, Step]] = defaultdict(dict)
    for step in steps:
        traces[step.trace][step.id] = step
    ordered = [step for trace in traces.values() for step in _arrange_trace(trace)]
    told = {_response_of(step) for step in ordered if _has_text(step)} - {None}
    once = (step for step in ordered if _has_text(step) or _response_of(step) not in told)
    return sorted(once, key=lambda step: (step.start, step.trace))


def _response_of(step: Step) -> str | None:
    """An SDK may trace a call without its text, apart from the instrumentation that has it."""
    return step.work.response if isinstance(step.work, ModelCall) and not step.work.is_agent else None


def _arrange_trace(steps: dict[str, Step]) -> list[Step]:
    ordered = _parents_first(steps)
    conversation = next((step.conversation for step in ordered if step.conversation), None)
    for step in ordered:
        parent = steps.get(step.parent)
        if parent:
            step.under = f"{parent.trace}/{parent.id}" if isinstance(parent.work, ToolRun) else parent.under
        inherited = parent.conversation if parent else conversation
        step.conversation = inherited if step.under else step.conversation or inherited
    _count_once(ordered, steps)
    # Whatever a tool does without a model is its own business.
    agents = {None} | {step.under for step in ordered if isinstance(step.work, ModelCall)}
    return [part for step in ordered if step.work and step.under in agents for part in _in_parts(step)]


def _parents_first(steps: dict[str, Step]) -> list[Step]:
    """Steps whose parents are missing, or form a loop, count as roots."""
    children = defaultdict(list)
    by_time = sorted(steps.values(), key=lambda step: (step.start, step.end, step.id))
    for step in by_time:
        children[step.parent].append(step)
    ordered: dict[str, Step] = {}
    for root in sorted(by_time, key=lambda step: step.parent in steps):
        pending = [root]
        while pending:
            if (step := pending.pop()).id not in ordered:
                ordered[step.id] = step
                pending += reversed(children[step.id])
    return list(ordered.values())


def _count_once(ordered: list[Step], steps: dict[str, Step]) -> None:
    """Two instrumentations may trace one call. The inner span stands, unless only the outer has the text."""
    inner: dict[str, list[Step]] = defaultdict(list)
    for step in reversed(ordered):
        calls = inner.pop(step.id, [])
        if isinstance(step.work, ModelCall):
            if calls and (_has_text(calls[0]) or not _has_text(step)):
                step.work = None
            else:
                for call in calls if not step.work.is_agent else ():
                    call.work = None
                calls = [step]
        if calls and step.parent in steps and not isinstance(step.work, ToolRun):
            inner[step.parent] += calls


def _has_text(step: Step) -> bool:
    return isinstance(step.work, ModelCall) and bool(step.work.prompt)


def _in_parts(step: Step) -> list[Step]:
    """An agent's tools run between its input and its output."""
    work = step.work
    if not isinstance(work, ModelCall) or not work.is_agent:
        return [step]
    return [
        replace(step, work=replace(work, reply=[])),
        replace(step, start=step.end, work=replace(work, prompt=[])),
    ]
