"""The prompt behind a reply, and how it differs from the one before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.differences import Change, Difference, message_changes, setup_changes
from agents.analysis.facts import cache_shortfall, cached
from agents.analysis.lines import Line, clip, line
from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.harness.loop import next_prompt
from agents.harness.prompt import Prompt
from agents.harness.turns import Tokens, Turn
from agents.models import Session
from agents.ops import step
from agents.ops.shapes import SessionInput, present
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.setups import setup_at
from agents.runtime.stage import Stage
from agents.store import derived, sent, tally
from agents.store.entries import previews
from agents.store.history import history_of, visible
from agents.store.threads import db

Source = Literal["sent", "rebuilt"]

_LISTED = 30


class ReplyInput(SessionInput):
    index: int | None = Field(None, description="An assistant reply. Default: the newest.")


class PromptInput(ReplyInput):
    start: int | None = Field(None, ge=0, description="The first message's position. Default: the last ones.")
    limit: int = Field(20, ge=1, le=100)
    characters: int = Field(400, ge=1, le=5000, description="How much of each message to show.")


class DiffInput(ReplyInput):
    against: int | None = Field(None, description="Another reply. Default: the one before.")


class Shown(TypedDict):
    index: int
    source: Source
    format: NotRequired[str]
    settings: dict[str, str]
    tools: list[str]
    total: int
    start: int
    messages: list[Line]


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


@operation("v/ops/session/prompt", "Show a reply's prompt", READ, state="any", read_only=True)
async def prompt(call: Call, args: PromptInput) -> Shown:
    """The prompt that a reply answered, a stretch of messages at a time. `source` is "sent" where Venue made
    or recorded that call. Otherwise it is "rebuilt", from the stored turns and the agent's present config."""
    index, _ = await db(_chosen, call.session, args.index, None)
    key = ("prompt", args.start, args.limit, args.characters)
    stretch = history_of(call.session)[: index + 1]
    if window := await db(
        derived.remembered, call.session, stretch, key, lambda: _sent_window(call.session, index, args)
    ):
        return window
    request = (await rebuilt(call, index))[1].request
    return _window(index, "rebuilt", Setup(None, request.tools, request.settings), request.messages, args)


@operation("v/ops/session/diff", "Diff two prompts", READ, state="any", read_only=True)
async def diff(call: Call, args: DiffInput) -> Diff:
    """How the prompt behind a reply differs from that of the call before, down to the word: settings, tools,
    system prompt and messages, in that order. The first 30 of `total` differences are listed.

    Where the provider's counts show that its cache was missed, `cacheMiss.cause` points at the first
    difference that explains it. Unless both requests were kept as sent, both are rebuilt."""
    session = call.session
    index, against = await db(_chosen, session, args.index, args.against)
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


def replies(session: Session) -> list[int]:
    letters = f"[{tally.LETTERS['assistant']}{tally.LETTERS['answer']}]"
    return [found.start() for found in re.finditer(letters, tally.kinds(history_of(session)))]


async def rebuilt(call: Call, index: int) -> tuple[Stage, Prompt]:
    moment = step.ContextInput.model_construct(
        agent_id=call.agent.name, session_id=call.session.sid, at=index
    )
    stage, harness, frame = await step.prepare(call, moment)
    return stage, await next_prompt(harness, frame)


def _chosen(session: Session, index: int | None, against: int | None) -> tuple[int, int | None]:
    """The reply, and the one to hold it against."""
    known = replies(session)
    if not known:
        raise Refused("This session has no assistant reply yet", field="index")
    for name, given in (("index", index), ("against", against)):
        if given is not None and given not in known:
            nearest = min(known, key=lambda at: abs(at - given))
            raise Refused(f"{name} must be an assistant reply. The nearest is {nearest}.", field=name)
    place = len(known) - 1 if index is None else known.index(index)
    return known[place], known[place - 1] if against is None and place else against


def as_sent(session: Session, index: int) -> tuple[str, Setup, list[Turn]] | None:
    if request := sent.request_at(session, index):
        return request.format, *CODECS[request.format].read_request(jsontext.loads(request.body))
    return None


def _sent_window(session: Session, index: int, args: PromptInput) -> Shown | None:
    if not (request := as_sent(session, index)):
        return None
    format_, setup, messages = request
    return {**_window(index, "sent", setup, setup.before(messages), args), "format": format_}


def _window(index: int, source: Source, setup: Setup, messages: Sequence[Turn], args: PromptInput) -> Shown:
    start = max(len(messages) - args.limit, 0) if args.start is None else min(args.start, len(messages))
    return {
        "index": index,
        "source": source,
        "settings": {
            key: clip(jsontext.as_text(value), 300) for key, value in (setup.settings or {}).items()
        },
        "tools": [clip(tool["name"], 80) for tool in (setup.tools or [])[:200]],
        "total": len(messages),
        "start": start,
        "messages": [line(message, args.characters) for message in messages[start : start + args.limit]],
    }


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
