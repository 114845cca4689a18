"""Finding one's way: sessions in a sorted list, a session in outline, and one turn in full."""

from bisect import bisect_left
from typing import Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.lines import Line, clip
from agents.errors import Refused
from agents.models import Session
from agents.ops.shapes import AgentId, SessionInput, present
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import Input, operation
from agents.runtime.setups import setup_at
from agents.store import listing
from agents.store.entries import previews
from agents.store.history import history_of
from agents.store.threads import db


class ListInput(Input):
    agent_id: AgentId | None = None
    title: str | None = Field(None, max_length=200, description="Only sessions with this in their title.")
    failed: bool = Field(False, description="Only sessions with a failed call.")
    since: int | None = Field(None, ge=0, lt=2**63, description="Only those changed from then, in Unix ms.")
    until: int | None = Field(None, ge=0, lt=2**63, description="Only those last changed before then.")
    sort: listing.Sort = "updated"
    ascending: bool = False
    limit: int = Field(20, ge=1, le=100)
    offset: int = Field(0, ge=0, le=2**31)


class OutlineInput(SessionInput):
    start: int | None = Field(None, ge=0, description="The first index. Without it, the newest turns.")
    limit: int = Field(40, ge=1, le=100)
    failed: bool = Field(False, description="Only results that are errors.")


class TurnInput(SessionInput):
    index: int
    part: Literal["turn", "system", "tools"] = Field(
        "turn", description="Or the system prompt or the tool definitions that held at that index."
    )
    offset: int = Field(0, ge=0, description="Where in the turn's JSON to start, in characters.")
    characters: int = Field(8000, ge=1, le=1_000_000)


class Summary(TypedDict):
    agentId: str
    sessionId: str
    title: NotRequired[str]
    size: int  # Its indexes run up to this. It counts compaction records too.
    turnCount: int
    failures: int
    tokens: NotRequired[int]
    created: int
    updated: int
    parent: NotRequired[str]
    relation: NotRequired[str]


class Summaries(TypedDict):
    sessions: list[Summary]
    total: int


class Outline(Summary):
    compactions: list[int]
    turns: list[Line]
    next: NotRequired[int]


class WholeTurn(TypedDict):
    index: int
    characters: int
    json: str
    next: NotRequired[int]


@operation("v/ops/session/list", "Sort and filter sessions", READ, state="any", read_only=True, example={})
def list_sessions(call: Call, args: ListInput) -> Summaries:
    """Every session of your agents, or of one, answered or not."""
    mine = Session.objects.filter(agent__owner=call.caller.user, hidden=False)
    chosen = listing.narrowed(
        mine.filter(agent=call.target) if call.target else mine,
        args.title,
        args.failed,
        args.since,
        args.until,
    )
    page = listing.ordered(chosen, args.sort, args.ascending).select_related("agent", "parent")
    return {
        "sessions": [summary(each) for each in page[args.offset : args.offset + args.limit]],
        "total": chosen.count(),
    }


@operation("v/ops/session/outline", "Outline a session", READ, state="any", read_only=True)
def outline(call: Call, args: OutlineInput) -> Outline:
    """A session's counts and a stretch of its turns, a line for each. `next` is the `start` of the rest."""
    session, history = call.session, history_of(call.session)
    indexes = list(history.where(failed=True)) if args.failed else range(session.size)
    first = max(len(indexes) - args.limit, 0) if args.start is None else bisect_left(indexes, args.start)
    wanted, rest = indexes[first : first + args.limit], indexes[first + args.limit :]
    outlined: Outline = present(
        **summary(session),
        compactions=session.records[-50:],
        turns=[each.line(140) for each in previews(history, wanted)],
        next=rest[0] if rest else None,
    )
    return outlined


@operation("v/ops/session/turn", "Read one turn", READ, state="any", read_only=True)
async def turn(call: Call, args: TurnInput) -> WholeTurn:
    """One turn's stored JSON, however large, a piece at a time. `next` is the `offset` of the rest."""
    if not 0 <= args.index < call.session.size:
        last = call.session.size - 1
        allowed = f"must be from 0 to {last}" if last >= 0 else "names a turn, but the session has none"
        raise Refused(f"index {allowed}", field="index")
    if args.part == "turn":
        ((body,),) = await db(list, history_of(call.session)[args.index : args.index + 1].columns("body"))
    else:
        body = jsontext.dumps(getattr(await setup_at(call, args.index), args.part))
    end = args.offset + args.characters
    whole: WholeTurn = present(
        index=args.index,
        characters=len(body),
        json=body[args.offset : end],
        next=end if end < len(body) else None,
    )
    return whole


def summary(session: Session) -> Summary:
    summarised: Summary = present(
        agentId=session.agent.name,
        sessionId=session.sid,
        title=session.name and clip(session.name, 120),
        size=session.size,
        turnCount=session.turns,
        failures=session.failures,
        tokens=session.total_tokens or None,
        created=session.created,
        updated=session.updated,
        parent=session.parent and session.parent.sid,
        relation=session.relation,
    )
    return summarised
