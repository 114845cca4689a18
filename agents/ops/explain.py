"""Finding the parts of a prompt that cause a behaviour."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic import Field

from agents.analysis.experiments import changes
from agents.analysis.experiments.behaviour import Behaviour
from agents.analysis.experiments.causes import Cause, Place, causes, place
from agents.analysis.experiments.parts import Material, Part
from agents.analysis.experiments.rates import Rate, rate
from agents.analysis.experiments.search import BASELINE, RARE, OutOfCalls, Search
from agents.analysis.facts import BYTES_PER_TOKEN
from agents.harness.conversation import Conversation
from agents.harness.frame import Frame, open_frame
from agents.harness.loop import next_prompt
from agents.harness.profile import Profile
from agents.harness.turns import is_record
from agents.ops.sample import MOST_CALLS, Subject, subject_of
from agents.ops.shapes import ConfigChange, SessionInput
from agents.ops.step import ContextInput
from agents.outbound import prices
from agents.runtime.authority import ADMINISTER
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.spending import Spender, Spent, reporting
from agents.store.history import history_of, visible_indexes
from agents.store.threads import db

USUAL_CALLS = 200

_SUSPECTS_SHOWN = 8

Outcome = Literal["running", "found", "no-cause-found", "does-not-recur", "too-rare", "tool-not-offered"]


class ExplainInput(SessionInput):
    at: int = Field(description="The index of the reply to explain. The model is sent what came before it.")
    when: Behaviour = Field(description="What to explain: {tool, arguments?}, {text} or {not: one of those}.")
    max_calls: int = Field(
        USUAL_CALLS, ge=1, le=MOST_CALLS, description="A hard limit on model calls, retries included."
    )
    config: ConfigChange | None = Field(
        None, description="Merged over the agent's config, for this call alone."
    )


class ExplainOutput(Spent):
    outcome: Outcome
    message: str
    causes: list[Cause]
    baseline: Rate  # How often the unchanged prompt showed the behaviour.
    parts: int
    # Where an unfinished search had got to: how many parts were still in question, and the first few.
    narrowedTo: int
    suspects: list[Place]
    model: str
    notes: list[str]


@operation("v/ops/session/explain", "Explain a reply", ADMINISTER, job=True)
async def explain(call: Call, args: ExplainInput) -> ExplainOutput:
    """Find what in the prompt makes the model do something at one turn. No tool runs and the session stays
    as it was.

    It measures how often the behaviour recurs, then leaves out turns, call batches, tools and paragraphs of
    the system prompt, halving its way to the parts that matter. After a compaction it also puts archived
    turns back. Each cause is confirmed on fresh samples, and comes with a `fix`: the `edits` for
    session/fork, and any `config`, that take it out. The strongest cause is first."""
    moment = args.model_dump(include={"agent_id", "session_id", "at", "config"})
    subject = await subject_of(call, ContextInput.model_construct(**moment))
    material = await db(_material, subject, args.when.doing.tool)
    pools = await db(material.pools, await db(_room, subject))
    notes = await db(subject.notes)
    spender = Spender(args.max_calls)
    offered = material.spared is None or await db(subject.offers, material.spared)

    async def shows(changed: frozenset[Part]) -> bool | None:
        prompt = subject.prompt
        if changed:
            profile, frame = await asyncio.to_thread(_trial, subject, material, changed)
            prompt = await next_prompt(replace(subject.harness, profile=profile), frame)
        reply = await spender.ask(subject.harness, subject.model, prompt, again=True, judge=args.when.verdict)
        return None if reply is None else args.when.verdict(reply)

    async def ask(trials: list[frozenset[Part]]) -> list[bool | None]:
        before = spender.calls
        shown = await asyncio.gather(*map(shows, trials[: spender.left]))
        if spender.calls == before:
            raise OutOfCalls
        return shown

    search = Search(ask, material.pieces)

    def report(outcome: Outcome = "running") -> ExplainOutput:
        baseline = rate(search.baseline.hits, search.baseline.total)
        return {
            "outcome": outcome,
            "message": _message(outcome, args.when, search, spender, finished),
            "causes": causes(material, search.findings),
            "baseline": baseline,
            "parts": sum(len(pool.parts) for pool in pools),
            "narrowedTo": len(search.suspects),
            "suspects": [place(material, part) for part in search.suspects[:_SUSPECTS_SHOWN]],
            "model": subject.model_name,
            "notes": notes,
            **spender.spent(),
        }

    def never_called() -> bool:
        return not offered and not (search.baseline.misses if args.when.opposite else search.baseline.hits)

    finished = False
    async with reporting(call, spender, report):
        with suppress(OutOfCalls):
            if await search.recurs() and not never_called():
                await search.run(pools)
            finished = not search.skipped
        if not search.baseline.total or (not finished and spender.left and not search.findings):
            raise spender.failure()
    return report("tool-not-offered" if never_called() else _outcome(search))


def _material(subject: Subject, spared: str | None) -> Material:
    stage = subject.stage
    assert stage.session is not None
    indexes = visible_indexes(stage.session, stage.at)
    visible = dict(zip(indexes, stage.history.entries(), strict=True))
    earlier = enumerate(history_of(stage.session)[: next(iter(indexes), 0)].entries())
    archive = {index: turn for index, turn in earlier if index not in visible and not is_record(turn)}
    return Material(stage.profile, visible, archive, spared)


def _room(subject: Subject) -> int:
    """The bytes that the prompt can grow by. Half the window is left for error, since tokens are guessed."""
    budget, window = subject.prompt.facts["budget"], prices.context_window(subject.model_name)
    limit = window * BYTES_PER_TOKEN // 2 if window else budget["bytes"]
    return max(limit - budget["used"], limit // 4)


def _trial(subject: Subject, material: Material, changed: frozenset[Part]) -> tuple[Profile, Frame]:
    profile, turns = changes.trial(material, changed)
    conversation = Conversation(subject.stage.conversation.identity).add(turns)
    return profile, open_frame(profile.config.flavour, conversation, midway=True)


def _outcome(search: Search[Part]) -> Outcome:
    if search.findings:
        return "found"
    if search.stage != "measuring" or search.baseline.total < BASELINE or search.baseline.share >= RARE:
        return "no-cause-found"
    return "too-rare" if search.baseline.hits else "does-not-recur"


def _message(
    outcome: Outcome, when: Behaviour, search: Search[Part], spender: Spender, finished: bool
) -> str:
    seen = f"The model {when} in {search.baseline.hits} of {search.baseline.total} replies."
    stop = "Failed calls cut the search short" if spender.left else "The calls ran out"
    return {
        "running": f"{search.stage.capitalize()}. {seen}" if search.baseline.total else "Measuring.",
        "found": seen if finished else f"{seen} {stop}, so there may be further causes.",
        "no-cause-found": f"No cause found within the budget. {seen}"
        + (" Leaving parts out did not stop it." if finished else " Raise maxCalls to search further."),
        "does-not-recur": f"It does not recur. {seen}",
        "too-rare": f"It recurs too rarely to find a cause. {seen}",
        "tool-not-offered": f"The prompt offers no tool named {when.doing.tool}, so the model could not call"
        " it. Add it to config.toolDefinitions or config.tools.",
    }[outcome]
