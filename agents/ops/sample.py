"""Asking the model for the same reply many times, and what that would cost."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NotRequired

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from agents.analysis.experiments.groups import Group, grouped
from agents.analysis.recording.tools import callable_tools
from agents.errors import Refused
from agents.formats.wire import CODECS
from agents.harness.config import merge
from agents.harness.frame import Frame
from agents.harness.loop import next_prompt
from agents.harness.prompt import Prompt
from agents.harness.turns import Turn
from agents.harness.world import Harness, Model
from agents.ops.shapes import ConfigChange
from agents.ops.step import ContextInput, prepare
from agents.runtime.authority import ADMINISTER
from agents.runtime.call import Call
from agents.runtime.models import ProviderModel, model_for
from agents.runtime.recording.placing import ALTERED
from agents.runtime.registry import operation
from agents.runtime.spending import Spender, Spent, estimated_cost, estimated_tokens, model_name, reporting
from agents.runtime.stage import Stage
from agents.store.history import history_of
from agents.store.notes import get as note_at
from agents.store.notes import setup_at
from agents.store.threads import db

MOST_CALLS = 2000

_MISSING = {
    "system": "The recording has no system prompt, so none was sent.",
    "tools": "The recording has no tool definitions.",
}


class TrialInput(ContextInput):
    provider: SkipJsonSchema[None] = None
    configs: list[ConfigChange] | None = Field(
        None, min_length=1, max_length=8, description="Configs to compare, each merged over `config`."
    )


class SampleInput(TrialInput):
    n: int = Field(ge=1, le=250, description="How many replies to ask for, under each config.")
    max_calls: int | None = Field(
        None,
        ge=1,
        le=MOST_CALLS,
        description="A hard limit on model calls. Any beyond those for `n` go to retrying failed ones.",
    )


class EstimateInput(TrialInput):
    n: int = Field(ge=1, le=MOST_CALLS, description="How many model calls, under each config.")


class Variant(TypedDict):
    config: dict[str, Any]
    model: str
    notes: list[str]
    failed: int
    groups: list[Group]


class SampleOutput(Spent):
    replies: list[Turn]
    variants: list[Variant]


class Estimate(TypedDict):
    modelCalls: int
    atOnce: int
    inputTokens: int
    cost: NotRequired[float]
    models: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Subject:
    """The model call that an experiment repeats."""

    stage: Stage
    harness: Harness
    frame: Frame
    prompt: Prompt
    model: Model

    @property
    def model_name(self) -> str:
        return model_name(self.model, self.prompt)

    def offers(self, name: str) -> bool:
        """Whether the model is sent that tool. One that its provider would run, for one, is left out."""
        tools, original = self.prompt.request.tools, dict[str, str]()
        if isinstance(self.model, ProviderModel):
            written = self.model.endpoint.write_request(self.prompt.request)
            tools = CODECS[self.model.endpoint.format].read_request(written.body)[0].tools or []
            original = written.names
        return any(original.get(tool["name"], tool["name"]) == name for tool in callable_tools(tools))

    def notes(self) -> list[str]:
        """Whatever makes this call differ from the one that was recorded."""
        profile, request = self.stage.profile, self.prompt.request
        notes = [_MISSING[key] for key in profile.missing]
        if inferred := [tool["name"] for tool in request.tools if tool.get("inferred")]:
            notes.append(f"These tools were inferred from the recorded calls: {', '.join(inferred)}.")
        if (recorded := _recorded_model(self.stage)) and recorded != self.model_name:
            notes.append(f"{self.model_name} stands in for the recorded model, {recorded}.")
        notes += _unlike_as_sent(self.stage)
        notes += [f"{tool['operation']} is not offered: {tool['reason']}" for tool in profile.unavailable]
        if isinstance(self.model, ProviderModel):
            if self.model.endpoint.lacks_key:
                notes.append(f"{self.model.endpoint.key_env} is not set, so the model cannot be called.")
            repairs = self.model.endpoint.write_request(request).repairs
            notes += list(dict.fromkeys(repair["message"] for repair in repairs))[:10]
        return notes


def _unlike_as_sent(stage: Stage) -> Iterator[str]:
    if stage.session is None:
        return
    if note_at(stage.session, ALTERED, stage.at):
        yield "The program sent some earlier turns in another form. Their first versions are sent here."
    if history_of(stage.session).get(stage.at).get("raw", {}).get("editedRequest"):
        yield "The recorded request was edited at a breakpoint. It is sent without that edit."
    if stage.history.get(0).get("unreadable"):
        yield "The source encrypted its summary, so the model is sent none."


def _recorded_model(stage: Stage) -> str | None:
    if stage.session is None or not stage.profile.config.is_recorded:
        return None
    turns = [*stage.conversation.messages, history_of(stage.session).get(stage.at)]
    replied = next((turn["model"] for turn in reversed(turns) if turn.get("model")), None)
    return (setup_at(stage.session, stage.at).settings or {}).get("model") or replied


async def subject_of(call: Call, args: ContextInput, change: dict[str, Any] | None = None) -> Subject:
    if change:
        args = args.model_copy(update={"config": merge(args.config or {}, change)})
    stage, harness, frame = await prepare(call, args)
    model = model_for(call.agent.owner_id, stage.profile.config)
    return Subject(stage, harness, frame, await next_prompt(harness, frame), model)


@operation(
    "v/ops/session/sample",
    "Sample replies",
    ADMINISTER,
    job=True,
    example={"agentId": "support", "message": "Where is order 4417?", "n": 5},
)
async def sample(call: Call, args: SampleInput) -> SampleOutput:
    """Ask the model `n` times for the reply at one turn, under one config or several. No tool runs and
    the session stays as it was.

    Each entry of `variants` groups one config's replies by the tools that they call, then by arguments or
    wording, with counts and 95% intervals. A failed call is counted in `failed` and in no rate. `notes`
    lists whatever was missing, inferred or substituted."""
    changes = args.configs or [{}]
    wanted = args.n * len(changes)
    if args.max_calls is not None and args.max_calls < wanted:
        raise Refused(f"maxCalls is {args.max_calls}, but this takes {wanted} model calls", field="maxCalls")
    subjects = [await subject_of(call, args, change) for change in changes]
    notes = [await db(subject.notes) for subject in subjects]
    spender = Spender(args.max_calls or wanted)
    replies: list[Turn] = []
    drawn: list[dict[int, Turn]] = [{} for _ in subjects]
    failed = [0] * len(subjects)

    async def draw(which: int, again: bool) -> int | None:
        subject = subjects[which]
        if reply := await spender.ask(subject.harness, subject.model, subject.prompt, again):
            drawn[which][len(replies)] = reply
            replies.append(reply)
        failed[which] += (reply is None) - again
        return None if reply else which

    def so_far() -> SampleOutput:
        variants: list[Variant] = [
            {"config": change, "model": s.model_name, "notes": said, "failed": lost, "groups": grouped(got)}
            for change, s, said, lost, got in zip(changes, subjects, notes, failed, drawn, strict=True)
        ]
        return {"replies": [*replies], "variants": variants, **spender.spent()}

    async with reporting(call, spender, so_far):
        waiting, before = [which for _ in range(args.n) for which in range(len(subjects))], -1
        while waiting and spender.left and spender.calls > before:
            before = spender.calls
            missed = await asyncio.gather(*(draw(which, again=before > 0) for which in waiting))
            waiting = [which for which in missed if which is not None]
    if not replies:
        raise spender.failure()
    return so_far()


@operation(
    "v/ops/session/estimate",
    "Estimate an experiment's cost",
    ADMINISTER,
    read_only=True,
    example={"agentId": "support", "message": "Where is order 4417?", "n": 20},
)
async def estimate(call: Call, args: EstimateInput) -> Estimate:
    """What `n` model calls at one turn would cost, in US dollars at list price and with no cache discount.
    Calls no model. For an explanation or a summary test, pass its `maxCalls` as `n` to get a ceiling.
    `cost` is absent if a model's price is unknown."""
    subjects = [await subject_of(call, args, change) for change in args.configs or [{}]]
    costs = [await db(estimated_cost, subject.model, subject.prompt) for subject in subjects]
    notes = [note for subject in subjects for note in await db(subject.notes)]
    found: Estimate = {
        "modelCalls": args.n * len(subjects),
        "atOnce": Spender(args.n).width,
        "inputTokens": args.n * sum(estimated_tokens(subject.prompt) for subject in subjects),
        "models": list(dict.fromkeys(subject.model_name for subject in subjects)),
        "notes": list(dict.fromkeys(notes)),
    }
    if None not in costs:
        found["cost"] = round(args.n * sum(filter(None, costs)), 6)
    return found
