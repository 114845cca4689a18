"""Two sessions side by side."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents.analysis.alignment import Words, paired, runs, words
from agents.analysis.differences import Difference, setup_changes
from agents.analysis.lines import Line, line, spelled_out
from agents.errors import NotFound, Refused
from agents.jsontext import printable
from agents.models import Session
from agents.ops.outline import Summary, summary
from agents.ops.shapes import AgentId, SessionId, SessionInput, present
from agents.runtime.authority import READ, agent_for
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import derived, notes, sessions
from agents.store.history import history_of

State = Literal["same", "changed", "left", "right"]

_LEAD = 2  # Rows of what the two share, shown before they part.


class CompareInput(SessionInput):
    other_session_id: SessionId | None = Field(None, description="The left side. Default: this one's parent.")
    other_agent_id: AgentId | None = None
    start: int | None = Field(None, ge=0, description="The first row. Default: just before they part.")
    limit: int = Field(20, ge=1, le=100)


class Row(TypedDict):
    row: int
    state: State
    left: NotRequired[Line]
    right: NotRequired[Line]
    words: NotRequired[list[Words]]


class Comparison(TypedDict):
    left: Summary
    right: Summary
    partsAt: NotRequired[int]
    counts: dict[State, int]
    setup: list[Difference]
    total: int
    start: int
    rows: list[Row]
    previousDifference: NotRequired[int]
    nextDifference: NotRequired[int]


@dataclass(frozen=True)
class _Alignment:
    rows: list[tuple[State, int | None, int | None]]
    partings: list[int]  # The first row of each stretch that differs.
    counts: dict[State, int]


@operation("v/ops/session/compare", "Compare two sessions", READ, state="any", read_only=True)
def compare(call: Call, args: CompareInput) -> Comparison:
    """Line up this session, on the right, with another, turn by turn. Call ids and times do not count.
    `partsAt` is the first row that differs, and a changed row has its differences by the word. `setup` lists
    how the recorded system prompts, tools and settings differ at the end."""
    left, right = _other(call, args), call.session
    key = ("compare", left.sid, history_of(left))
    aligned = derived.remembered(right, history_of(right), key, lambda: _align(left, right))
    parts_at = next(iter(aligned.partings), None)
    opening = len(aligned.rows) - args.limit if parts_at is None else parts_at - min(_LEAD, args.limit - 1)
    start = min(max(opening, 0) if args.start is None else args.start, len(aligned.rows))
    setup = list(setup_changes(notes.setup_at(left), notes.setup_at(right)))
    compared: Comparison = present(
        left=summary(left),
        right=summary(right),
        partsAt=parts_at,
        counts=aligned.counts,
        setup=[change.shown(1500) for change in setup[:10]],
        total=len(aligned.rows),
        start=start,
        rows=_rows(left, right, aligned, start, args.limit),
        previousDifference=next((row for row in reversed(aligned.partings) if row < start), None),
        nextDifference=next((row for row in aligned.partings if row >= start + args.limit), None),
    )
    return compared


def _other(call: Call, args: CompareInput) -> Session:
    if args.other_session_id is None:
        if call.session.parent is None:
            raise Refused("otherSessionId is required: this session has no parent", field="otherSessionId")
        return call.session.parent
    need = replace(READ, key="otherAgentId")
    agent = agent_for(call.caller, need, args.other_agent_id) if args.other_agent_id else call.agent
    if other := sessions.find(agent, sessions.read_id(args.other_session_id, "otherSessionId")):
        return other
    raise NotFound(f"Session not found in agent {agent.name}", field="otherSessionId")


def _align(left: Session, right: Session) -> _Alignment:
    shared = history_of(left).shared_with(history_of(right))
    old, new = (derived.facts(side, history_of(side)[shared:]) for side in (left, right))
    rows: list[tuple[State, int | None, int | None]] = [("same", index, index) for index in range(shared)]
    for same, gone, come in runs([turn.digest for turn in old], [turn.digest for turn in new]):
        kinds = [
            [(turn.role, turn.tool) for turn in side[part.start : part.stop]]
            for side, part in ((old, gone), (new, come))
        ]
        for a, b in paired(gone, come, *kinds):
            state: State = "same" if same else "right" if a is None else "left" if b is None else "changed"
            rows.append((state, None if a is None else shared + a, None if b is None else shared + b))
    differing = groupby(range(len(rows)), lambda row: rows[row][0] != "same")
    partings = [next(stretch) for differs, stretch in differing if differs]
    return _Alignment(rows, partings, dict(Counter(row[0] for row in rows)))


def _rows(left: Session, right: Session, aligned: _Alignment, start: int, limit: int) -> list[Row]:
    window = aligned.rows[start : start + limit]
    old = history_of(left).pick(a for _, a, _ in window if a is not None).entries()
    new = history_of(right).pick(b for _, _, b in window if b is not None).entries()
    rows = []
    for number, (state, a, b) in enumerate(window, start):
        row: Row = {"row": number, "state": state}
        length = 200 if state == "same" else 600
        if a is not None:
            row["left"] = line(before := next(old), length, a)
        if b is not None:
            row["right"] = line(after := next(new), length, b)
        if state == "changed":
            row["words"] = words(printable(spelled_out(before)), printable(spelled_out(after)), 1500)
        rows.append(row)
    return rows
