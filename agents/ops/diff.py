"""How the prompt behind a reply differs from the one before."""

from dataclasses import dataclass
from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents.analysis.differences import Change, Difference, message_changes, setup_changes
from agents.analysis.facts import cache_shortfall, cached
from agents.formats.transcript import Setup
from agents.harness.turns import Tokens, Turn
from agents.models import Session
from agents.ops.prompt import ReplyInput, Source, as_sent, chosen
from agents.ops.shapes import present
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.setups import setup_at
from agents.store import derived
from agents.store.entries import previews
from agents.store.history import history_of, visible
from agents.store.threads import db

_LISTED = 30


class DiffInput(ReplyInput):
    against: int | None = Field(None, description="Another reply. Default: the one before.")


class CacheMiss(TypedDict):
    read: int
    sentBefore: int
    cause: NotRequired[int]  # The place in `differences` of the first change to what was sent before.
    secondsBetween: NotRequired[int]


class Diff(TypedDict):
    index: int
    against: NotRequired[int]
    source: Source
    differences: list[Difference]
    total: int
    unchanged: int
    tokens: NotRequired[Tokens]
    cacheMiss: NotRequired[CacheMiss]


@dataclass(frozen=True)
class _Changes:
    listed: list[Difference]  # The first few.
    total: int
    unchanged: int  # Messages of the later prompt.
    rewritten: bool  # The first of them is within what the earlier prompt held.


@operation("v/ops/session/diff", "Diff two prompts", READ, state="any", read_only=True)
async def diff(call: Call, args: DiffInput) -> Diff:
    """How the prompt behind a reply differs from that of the call before, down to the word: settings, tools,
    system prompt and messages, in that order. The first 30 of `total` differences are listed.

    Where the provider's counts show that its cache was missed, `cacheMiss.cause` points at the first
    difference that explains it. Unless both requests were kept as sent, both are rebuilt."""
    session = call.session
    index, against = await db(chosen, session, args.index, args.against)
    if against is None:
        return {"index": index, "source": "rebuilt", "differences": [], "total": 0, "unchanged": 0}
    stretch = history_of(session)[: max(index, against) + 1]
    source: Source = "sent"
    changes = await db(
        derived.remembered,
        session,
        stretch,
        ("sent", index, against),
        lambda: _sent_changes(session, against, index),
    )
    if changes is None:
        source = "rebuilt"
        setups = await setup_at(call, against), await setup_at(call, index)
        key = ("rebuilt", index, against, hash(repr(setups)))
        changes = await db(
            derived.remembered,
            session,
            stretch,
            key,
            lambda: _rebuilt_changes(session, against, index, *setups),
        )
    earlier, later = await db(lambda: [each.turn for each in previews(stretch, (against, index))])
    found: Diff = present(
        index=index,
        against=against,
        source=source,
        differences=changes.listed,
        total=changes.total,
        unchanged=changes.unchanged,
        tokens=later.get("tokens"),
        cacheMiss=_cache_miss(earlier, later, changes.rewritten) if against < index else None,
    )
    return found


def _sent_changes(session: Session, against: int, index: int) -> _Changes | None:
    if not ((old := as_sent(session, against)) and (new := as_sent(session, index))):
        return None
    return _listed([*setup_changes(old[1], new[1]), *message_changes(old[2], new[2])], len(new[2]))


def _rebuilt_changes(session: Session, against: int, index: int, before: Setup, after: Setup) -> _Changes:
    old, new = visible(session, against), visible(session, index)
    shared = old.shared_with(new)
    sides = [[turn for turn in side[shared:].entries() if not turn.get("silent")] for side in (old, new)]
    moved = message_changes(sides[0], sides[1], shared)
    return _listed([*setup_changes(before, after), *moved], len(new))


def _listed(changes: list[Change], messages: int) -> _Changes:
    touched = sum(change.part == "message" and change.after is not None for change in changes)
    # Of the settings, only another model is sure to miss the cache.
    first = next((c for c in changes if c.part != "setting" or c.name == "model"), None)
    if first:
        changes = [first, *(change for change in changes if change is not first)]
    listed = [change.shown() for change in changes[:_LISTED]]
    return _Changes(listed, len(changes), messages - touched, first is not None and not first.appended)


def _cache_miss(earlier: Turn, later: Turn, rewritten: bool) -> CacheMiss | None:
    """Counts that show no cache at all are a miss only if the prompt explains it: many servers keep none."""
    before, after = earlier.get("tokens", {}), later.get("tokens", {})
    if not (cache_shortfall(before, after) and (rewritten or cached(before) or cached(after))):
        return None
    timed = "ts" in earlier and "ts" in later
    miss: CacheMiss = present(
        read=after.get("cacheRead", 0),
        sentBefore=before.get("input", 0),
        cause=0 if rewritten else None,
        secondsBetween=(later["ts"] - earlier["ts"]) // 1000 if timed else None,
    )
    return miss
