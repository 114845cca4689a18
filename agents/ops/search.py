"""Searching everything that was said."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents.errors import Refused
from agents.ops.shapes import AgentId, SessionId, present
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import Input, operation
from agents.store import search as index


class SearchInput(Input):
    query: str = Field(description="Plain text, never syntax. Case and spacing do not matter.")
    agent_id: AgentId | None = None
    session_id: SessionId | None = None
    tool: str | None = Field(None, description="Only calls of this tool, and its results.")
    failed: bool = Field(False, description="Only results that are errors.")
    since: int | None = Field(None, ge=0, lt=2**63, description="Only turns from this time, in Unix ms.")
    until: int | None = Field(None, ge=0, lt=2**63, description="Only turns before this time.")
    limit: int = Field(20, ge=1, le=100)
    cursor: str | None = Field(None, pattern=r"^[0-9a-f]{1,15}$", description="The last page's `next`.")


class Hit(TypedDict):
    agentId: str
    sessionId: str
    index: int
    snippet: str
    match: list[int]
    role: str
    time: int
    title: NotRequired[str]
    tool: NotRequired[str]
    failed: NotRequired[bool]
    archived: NotRequired[bool]
    forks: NotRequired[int]


class Found(TypedDict):
    hits: list[Hit]
    next: NotRequired[str]


@operation(
    "v/ops/session/search", "Search sessions", READ, state="any", read_only=True, example={"query": "refund"}
)
def search(call: Call, args: SearchInput) -> Found:
    """Find text in your agents' sessions: messages, thinking, arguments, results, summaries and archived
    turns. Hits run from the newest session back, and `match` is where the text starts and ends in `snippet`.

    A turn that forks share is one hit, in the session that it came from; `forks` counts the others. With
    `tool` or `failed`, the query may be empty."""
    if not (args.query.strip() or args.tool or args.failed):
        raise Refused("query is required", field="query")
    if args.session_id is not None and args.agent_id is None:
        raise Refused("agentId is required with sessionId", field="agentId")
    session = None if args.session_id is None else call.session
    filters = index.Filters(
        call.caller.user, call.target, session, args.tool or None, args.failed, args.since, args.until
    )
    hits, rest = index.find(args.query, filters, args.limit, int(args.cursor, 16) if args.cursor else None)
    found: Found = present(hits=[_shown(hit) for hit in hits], next=rest and f"{rest:x}")
    return found


def _shown(hit: index.Hit) -> Hit:
    before, match, after = hit.excerpt
    shown: Hit = present(
        agentId=hit.session.agent.name,
        sessionId=hit.session.sid,
        index=hit.index,
        snippet=before + match + after,
        match=[len(before), len(before) + len(match)],
        role=hit.turn.get("role", "summary")[:40],
        time=hit.when,
        title=hit.session.name and hit.session.name[:120],
        tool=hit.turn.get("name", "")[:80] or None if hit.turn.get("role") == "tool" else None,
        failed=hit.turn.get("isError") or None,
        archived=hit.index < hit.session.context_start or None,
        forks=hit.forks or None,
    )
    return shown
