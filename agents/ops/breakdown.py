"""What fills a session's context, and how that grew."""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents.analysis.facts import Facts, definition_tokens, estimate
from agents.analysis.lines import clip, line
from agents.formats.transcript import Setup
from agents.harness.turns import Tokens
from agents.models import Session
from agents.ops.shapes import SessionInput, present
from agents.outbound.prices import context_window
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.setups import setup_at
from agents.store import derived
from agents.store.entries import previews
from agents.store.history import history_of, visible_indexes
from agents.store.threads import db

_POINTS = 120
_LARGEST = 8
_PARTS = ("system", "tools", "summary", "user", "assistant", "tool")


class BreakdownInput(SessionInput):
    at: int | None = Field(None, description="Break down the context before this index. Default: the end.")


class Share(TypedDict):
    name: str
    tokens: int


class Item(TypedDict):
    index: int
    role: str
    tokens: int
    text: str
    tool: NotRequired[str]


class Point(TypedDict):
    index: int
    estimated: int
    measured: NotRequired[int]


class Breakdown(TypedDict):
    at: int
    estimated: int
    measured: NotRequired[int]
    model: NotRequired[str]
    window: NotRequired[int]
    parts: list[Share]
    definitions: list[Share]
    results: list[Share]
    largest: list[Item]
    growth: list[Point]
    compactions: list[int]


@operation("v/ops/session/breakdown", "Break down the context", READ, state="any", read_only=True)
async def breakdown(call: Call, args: BreakdownInput) -> Breakdown:
    """What fills the context: by part, by tool definition, by each tool's results, and the largest turns.
    `growth` is its size before each reply, thinned to the peaks of a long session.

    Only `measured` is the provider's own count, from the latest call. Every other number of tokens is an
    estimate, at four bytes to a token. `window` is the model's, where it is known."""
    setup = await setup_at(call, args.at)
    session, at = call.session, call.session.size if args.at is None else args.at
    key = ("breakdown", at, hash(repr(setup)))
    return await db(
        derived.remembered, session, history_of(session), key, lambda: _breakdown(session, at, setup)
    )


def _breakdown(session: Session, at: int, setup: Setup) -> Breakdown:
    turns = derived.facts(session)
    shown = visible_indexes(session, at)
    definitions = Counter({clip(t["name"], 80): definition_tokens(t) for t in setup.tools or ()})
    parts = Counter(system=estimate(setup.system or ""), tools=definitions.total())
    fixed = parts.total()
    results: Counter[str] = Counter()
    for index in shown:
        turn = turns[index]
        parts[turn.role if turn.role in _PARTS else "system"] += turn.tokens
        if turn.role == "tool":
            results[turn.tool or "(unnamed)"] += turn.tokens
    since = shown[0] if shown else at
    last = next((turn.usage for turn in turns[since : at + 1][::-1] if turn.usage), Tokens())
    model = next(
        (turn.model for turn in turns[: at + 1][::-1] if turn.model), (setup.settings or {}).get("model")
    )
    found: Breakdown = present(
        at=at,
        estimated=parts.total(),
        measured=last.get("input"),
        model=model,
        window=context_window(model),
        parts=[{"name": name, "tokens": parts[name]} for name in _PARTS if parts[name]],
        definitions=_top(definitions),
        results=_top(results),
        largest=[
            _item(session, index, turns[index])
            for index in heapq.nlargest(_LARGEST, shown, lambda i: turns[i].tokens)
        ],
        growth=_growth(session, turns, fixed),
        compactions=session.records[-_POINTS:],
    )
    return found


def _top(counts: Counter[str]) -> list[Share]:
    top: list[Share] = [{"name": name, "tokens": tokens} for name, tokens in counts.most_common(_LARGEST)]
    if len(counts) > _LARGEST:
        rest = counts.total() - sum(share["tokens"] for share in top)
        top.append({"name": f"{len(counts) - _LARGEST} more", "tokens": rest})
    return top


def _item(session: Session, index: int, turn: Facts) -> Item:
    text = line(next(previews(history_of(session), [index])).turn, 100)["text"]
    item: Item = present(index=index, role=turn.role, tokens=turn.tokens, text=text, tool=turn.tool or None)
    return item


def _growth(session: Session, turns: Sequence[Facts], fixed: int) -> list[Point]:
    before = [0, *accumulate(turn.tokens for turn in turns)]
    folded = 0
    points: list[Point] = []
    for index, turn in enumerate(turns):
        if turn.role == "summary":
            kept = sum(turns[i].tokens for i in visible_indexes(session, index + 1))
            folded = before[index + 1] - kept
        elif turn.role == "assistant":
            points.append({"index": index, "estimated": fixed + before[index] - folded})
            if turn.usage and "input" in turn.usage:
                points[-1]["measured"] = turn.usage["input"]
    step = -(-len(points) // _POINTS) or 1
    peaks = [max(points[at : at + step], key=lambda p: p["estimated"]) for at in range(0, len(points), step)]
    return [*peaks, {"index": len(turns), "estimated": fixed + before[-1] - folded}]
