"""Each shape fills a Venue to a given size, and returns the session to work on."""

import json
import random
from collections.abc import Callable
from typing import Any

from benchmarks.workload import prose, rounds
from tests.support.server import Server

AGENT = "wide"
Ref = dict[str, str]


def _tiny(count: int, seed: int = 0) -> list[dict[str, Any]]:
    return [{"role": ("user", "assistant")[n % 2], "content": f"ok {seed} {n}"} for n in range(count)]


def tiny_turns(venue: Server, count: int) -> Ref:
    return venue.load(rounds(4) + _tiny(count), AGENT)


def huge_turns(venue: Server, kilobytes: int) -> Ref:
    messages, seeded = rounds(12), random.Random(0)
    for result in messages[2::4]:
        result["content"] = prose(seeded, kilobytes * 1000)
    return venue.load(messages, AGENT)


def tools(venue: Server, count: int) -> Ref:
    seeded = random.Random(0)

    def tool(name: str) -> dict[str, Any]:
        fields = {key: {"type": "integer", "description": prose(seeded, 60)} for key in "nabcd"}
        parameters = {"type": "object", "properties": fields}
        return {"name": name, "description": prose(seeded, 200), "parameters": parameters}

    names = ["lookup", *(f"tool_{n}" for n in range(1, count))]
    declared = [{"type": "function", "function": tool(name)} for name in names]
    return venue.load({"messages": rounds(100), "tools": declared}, AGENT)


def compactions(venue: Server, count: int) -> Ref:
    ref = venue.load(rounds(8), AGENT)
    said = [{"role": each["role"], "content": prose(random.Random(0), 400)} for each in _tiny(20)]
    for number in range(count):
        venue.run("agent/compact-session", **ref, summary=f"Summary {number}.")
        ref["sessionId"] = venue.run("session/fork", **ref, append=said)["sessionId"]
    return ref


def sessions(venue: Server, count: int) -> Ref:
    venue.load("\n".join(json.dumps({"messages": _tiny(2, seed)}) for seed in range(count)).encode(), AGENT)
    return venue.load(rounds(100), AGENT)


# What its size counts, the usual size, and the size with --full.
SHAPES: dict[Callable[[Server, int], Ref], tuple[str, int, int]] = {
    tiny_turns: ("tiny turns", 20_000, 1_000_000),
    huge_turns: ("KB in each of three turns", 1_000, 10_000),
    tools: ("tools", 500, 500),
    compactions: ("nested compactions", 50, 50),
    sessions: ("sessions", 20_000, 100_000),
}
