"""Listing, reading, renaming and deleting sessions."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents.errors import Refused
from agents.harness.turns import Turn
from agents.models import Session
from agents.ops.shapes import AgentInput, SessionId, SessionInput, SessionRef, present, session_ref
from agents.runtime.authority import READ, WRITE
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import erasure, reader, sessions
from agents.store.history import history_of

_DEMO = {"agentId": "support"}


class SessionsInput(AgentInput):
    limit: int = Field(20, ge=1, le=100)
    offset: int = Field(0, ge=0, le=2**31)


class ReadInput(AgentInput):
    session_id: SessionId | None = None
    max_turns: int = Field(20, ge=1, le=100)
    max_chars: int = Field(8000, ge=1, le=100_000)
    archive_depth: int = Field(0, ge=0, le=8, description="How many levels of compaction to open.")
    skip: int = Field(0, ge=0, description="Pass over this many of the newest messages.")


class HistoryInput(AgentInput):
    session_id: SessionId | None = None
    start: int | None = Field(None, ge=0, description="The first index. Without it, the newest entries.")
    end: int | None = Field(None, ge=0, description="The index after the last.")
    limit: int = Field(20, ge=1, le=100)


class RenameInput(SessionInput):
    title: str | None = Field(None, description="Blank or absent restores the default title.")


class Listed(TypedDict):
    sessionId: str
    title: NotRequired[str]
    created: int
    updated: int
    turnCount: int


class Listing(TypedDict):
    sessions: list[Listed]
    count: int
    total: int
    offset: int


class Reading(TypedDict, total=False):
    found: bool
    sessionId: str
    title: str
    created: int
    updated: int
    turnCount: int
    messages: list[dict[str, str]]
    truncated: bool
    older: bool


class HistoryPage(TypedDict, total=False):
    found: bool
    sessionId: str
    title: str
    size: int
    contextStart: int
    start: int
    end: int
    next: int
    entries: list[Turn]


class Renamed(SessionRef):
    title: NotRequired[str]


class Deleted(SessionRef):
    deleted: bool


@operation("v/ops/agent/sessions", "List sessions", READ, state="any", read_only=True, example=_DEMO)
def list_sessions(call: Call, args: SessionsInput) -> Listing:
    """An agent's sessions that hold an answer or a summary, the latest first."""
    readable = call.agent.sessions.filter(hidden=False, readable__gt=0).order_by("-updated", "-pk")
    page = [_listed(session) for session in readable[args.offset : args.offset + args.limit]]
    return {"sessions": page, "count": len(page), "total": readable.count(), "offset": args.offset}


@operation("v/ops/agent/session-read", "Read a session", READ, state="any", read_only=True, example=_DEMO)
def session_read(call: Call, args: ReadInput) -> Reading:
    """A session as a reader wants it: questions that were answered, their answers, and summaries, without
    tool traffic. The limits keep the newest. With no id, the latest session."""
    session = _named_or_latest(call, args.session_id, readable__gt=0)
    if session is None or not session.readable:
        return {"found": False}
    indexes = reader.readable_indexes(session, args.archive_depth)
    wanted = indexes[: max(len(indexes) - args.skip, 0)]
    newest = list(reader.messages(session, wanted[-args.max_turns :]))
    messages, room = [], args.max_chars
    for message in reversed(newest):
        if room <= 0:
            break
        messages.append(message | {"content": message["content"][:room]})
        room -= len(message["content"])
    older = len(messages) < len(wanted)
    return {
        "found": True,
        **_listed(session),
        "messages": messages[::-1],
        "truncated": older or room < 0,
        "older": older,
    }


@operation("v/ops/agent/history", "Read every turn", READ, state="any", read_only=True, example=_DEMO)
def history(call: Call, args: HistoryInput) -> HistoryPage:
    """Every stored turn of a session in order, with tool turns and archived ones. A compaction record sits
    where it was made. Positions here are the indexes that other operations take."""
    session = _named_or_latest(call, args.session_id)
    if session is None:
        return {"found": False}
    if args.start is not None and args.end is not None and args.start > args.end:
        raise Refused("start must not be after end", field="start")
    stop = session.size if args.end is None else min(args.end, session.size)
    start = max(stop - args.limit, 0) if args.start is None else min(args.start, stop)
    end = min(stop, start + args.limit)
    page: HistoryPage = present(
        found=True,
        sessionId=session.sid,
        title=session.name,
        size=session.size,
        contextStart=session.context_start,
        start=start,
        end=end,
        next=end if end < stop else None,
        entries=list(history_of(session)[start:end].entries()),
    )
    return page


@operation("v/ops/agent/rename-session", "Rename a session", WRITE)
def rename_session(call: Call, args: RenameInput) -> Renamed:
    """Give a session a title."""
    sessions.rename(call.session, args.title)
    renamed: Renamed = present(**session_ref(call.agent, call.session), title=call.session.title)
    return renamed


@operation("v/ops/agent/delete-session", "Delete a session", WRITE)
def delete_session(call: Call, args: SessionInput) -> Deleted:
    """Erase a session, and whatever its jobs and timeline entries hold of it. Its forks keep their turns."""
    erasure.delete_session(call.session, call.job_id)
    erasure.scrub()
    return {**session_ref(call.agent, call.session), "deleted": True}


def _named_or_latest(call: Call, session_id: str | None, **conditions: int) -> Session | None:
    if session_id is not None:
        return call.named_session
    return call.agent.sessions.filter(hidden=False, **conditions).order_by("-updated", "-pk").first()


def _listed(session: Session) -> Listed:
    listed: Listed = present(
        sessionId=session.sid,
        title=session.name,
        created=session.created,
        updated=session.updated,
        turnCount=session.readable,
    )
    return listed
