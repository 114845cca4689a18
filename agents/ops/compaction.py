"""What a compaction would lose, or what a past one did."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.facts import definition_tokens, estimate, tokens_of
from agents.analysis.identifiers import Mentions, identifiers
from agents.analysis.lines import Line, clip, line, spelled_out
from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import repairs
from agents.formats.wire.draft import Draft
from agents.harness.conversation import Conversation
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn, text_of
from agents.models import Session
from agents.ops.compact import Keep
from agents.ops.shapes import SessionInput, present
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.setups import likely_provider, setup_at
from agents.store import compaction, derived
from agents.store.entries import previews
from agents.store.history import history_of, visible, visible_indexes
from agents.store.threads import db

UNAFFECTED = "This session was recorded. Compacting it here does not change what its program remembers."


_MESSAGES = 30
_DROPPED = 100


class ReviewInput(SessionInput):
    index: int | None = Field(None, description="A past compaction's record. Without it, preview a new one.")
    summary: str | None = Field(None, description="The summary to try. Default: the record's own.")
    keep: int = Keep


class Dropped(TypedDict):
    text: str
    kind: str
    index: int


class Size(TypedDict):
    turns: int
    tokens: int


class Review(TypedDict):
    index: NotRequired[int]
    summary: str
    unreadable: NotRequired[bool]
    foldedTurns: int
    keptTurns: int
    before: Size
    after: Size
    prompt: list[Line]
    earlierSummary: NotRequired[Line]
    userMessages: list[Line]
    userMessageCount: int
    dropped: list[Dropped]
    droppedCount: int
    note: NotRequired[str]


@operation("v/ops/session/compaction", "Review a compaction", READ, state="any", read_only=True)
async def review(call: Call, args: ReviewInput) -> Review:
    """See what a compaction would do, or what a past one did. Nothing changes. You get the prompt's
    estimated size before and after, the prompt that follows as a provider is sent it, the user's folded
    messages, and the URLs, paths, identifiers and numbers in those messages that the summary drops.

    To replace a past summary, give session/fork an edit at its index."""
    if args.index is not None and args.index not in call.session.records:
        known = ", ".join(map(str, call.session.records[-20:])) or "none"
        raise Refused(f"index must be a compaction record. This session has: {known}", field="index")
    return await db(_review, call, args, await setup_at(call, args.index))


def dropped_by(session: Session, index: int) -> list[Dropped]:
    record = history_of(session).entry(index)
    return [] if record.get("unreadable") else _dropped(session, index, record)


def _review(call: Call, args: ReviewInput, setup: Setup) -> Review:
    session, history = call.session, history_of(call.session)
    at = session.size if args.index is None else args.index
    record: Turn = history.get(at) or {
        "summary": "",
        "turns": session.turns,
        "kept": compaction.last_turns(session, args.keep),
    }
    if args.summary is not None:
        record |= {"summary": args.summary, "unreadable": False, "silent": False}
    kept = record.get("kept", [])
    turns = derived.facts(session)
    shown = visible_indexes(session, at)
    folded = sorted({*shown} - {*kept, *session.records})
    asked = [index for index in folded if turns[index].role == "user"]
    # The first messages hold the task and its rules; the last, where things stand.
    listed = asked if len(asked) <= _MESSAGES else asked[: _MESSAGES // 2] + asked[-_MESSAGES // 2 :]
    dropped = [] if record.get("unreadable") else _dropped(session, at, record)
    fixed = estimate(setup.system or "") + sum(map(definition_tokens, setup.tools or ()))
    reviewed: Review = present(
        index=args.index,
        summary=clip(record["summary"], 20_000),
        unreadable=record.get("unreadable") or None,
        foldedTurns=len(folded),
        keptTurns=len(kept),
        before={"turns": len(shown), "tokens": fixed + sum(turns[index].tokens for index in shown)},
        after={
            "turns": 1 + len(kept),
            "tokens": fixed + tokens_of(record) + sum(turns[i].tokens for i in kept),
        },
        prompt=_prompt_after(session, record, setup),
        earlierSummary=_earlier_summary(session, shown[:1]),
        userMessages=[each.line(600) for each in previews(history, listed)],
        userMessageCount=len(asked),
        dropped=dropped[:_DROPPED],
        droppedCount=len(dropped),
        note=UNAFFECTED if call.agent.settings.is_recorded else None,
    )
    return reviewed


def _earlier_summary(session: Session, first: list[int]) -> Line | None:
    if not (first and first[0] in session.records):
        return None
    return next(previews(history_of(session), first)).line(2000)


def _prompt_after(session: Session, record: Turn, setup: Setup) -> list[Line]:
    kept = history_of(session).pick(record.get("kept", []))
    conversation = (
        Conversation().add([record, *(each.turn for each in previews(kept, range(_MESSAGES)))]).closed()
    )
    draft = Draft.of(ModelRequest(conversation.messages), likely_provider(session, setup))
    repairs.repair(draft, to_send=len(kept) <= _MESSAGES)
    added: Turn = {"added": "Providers want the user to speak first, last and between two replies."}
    return [line(added | turn if index is None else turn, 300) for index, turn in draft.messages]


def _dropped(session: Session, at: int, record: Turn) -> list[Dropped]:
    staying = history_of(session).pick(record.get("kept", [])).entries()
    still = Mentions("\n".join([record["summary"], *map(spelled_out, staying)]))
    said = derived.remembered(session, history_of(session)[:at], "said", lambda: _said(session, at))
    return [item for item in said if (item["text"], item["kind"]) not in still]


def _said(session: Session, at: int) -> list[Dropped]:
    """The exact things in the user's messages before that index, and in the summary that they follow."""
    first: dict[tuple[str, str], int] = {}
    rows = visible(session, at).columns("kind", "body")
    for index, (kind, body) in zip(visible_indexes(session, at), rows, strict=True):
        if kind in ("user", "record"):
            for found in identifiers(text_of(jsontext.loads(body))):
                first.setdefault(found, index)
    said: list[Dropped] = [
        {"text": text, "kind": kind, "index": index} for (text, kind), index in first.items()
    ]
    return sorted(said, key=lambda item: item["kind"] == "number")
