"""Seeded stub models whose behaviour has a planted cause, and histories to plant it in."""

import asyncio
import random
from contextlib import suppress
from dataclasses import dataclass

from agents.analysis.experiments import changes
from agents.analysis.experiments.causes import causes
from agents.analysis.experiments.parts import Material
from agents.analysis.experiments.search import OutOfCalls, Search
from agents.harness.config import read_config
from agents.harness.flavours import RECORDED
from agents.harness.profile import Profile

# How many turns are planted, and whether the behaviour is on, given which of them the prompt holds.
KINDS = {
    "one cause": (1, all),
    "either of two": (2, any),
    "both of two": (2, all),
    "an absence": (1, lambda held: not any(held)),
    "no cause": (0, all),
}


def notes(count):
    """Turns that end with the user's."""
    return [{"role": ("assistant", "user")[(count - n) % 2], "content": f"note <{n}>"} for n in range(count)]


@dataclass(frozen=True)
class Run:
    planted: set[int]
    named: list[int]
    calls: int


def explained(kind, parts, seeds, rates=(0.9, 0.1), budget=200):
    """For each seed, a search of real trial prompts against a stub that reads them."""

    async def run_all():
        return [await _explain(kind, parts, random.Random(seed), rates, budget) for seed in seeds]

    return asyncio.run(run_all())


async def _explain(kind, parts, seeded, rates, budget):
    count, is_on = KINDS[kind]
    turns = dict(enumerate(notes(parts)))
    planted = seeded.sample(range(parts), count)
    profile = Profile(read_config({"operation": RECORDED.path}), "", "")
    material = Material(profile, turns, {})
    if kind == "an absence":
        after = {parts: {"summary": "Notes", "turns": parts}, parts + 1: {"role": "user", "content": "Go"}}
        material = Material(profile, after, turns)
    calls = 0

    def reply(changed):
        said = {turn.get("content") for turn in changes.trial(material, changed)[1]}
        return seeded.random() < rates[not is_on([turns[index]["content"] in said for index in planted])]

    async def ask(trials):
        nonlocal calls
        if not (trials := trials[: budget - calls]):
            raise OutOfCalls
        calls += len(trials)
        return [reply(changed) for changed in trials]

    search = Search(ask, material.pieces)
    with suppress(OutOfCalls):
        if await search.recurs():
            await search.run(material.pools(room=180_000))
    return Run(set(planted), [cause["index"] for cause in causes(material, search.findings)], calls)
