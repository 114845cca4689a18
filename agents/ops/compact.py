"""Compacting a session without losing its history, and undoing that."""

from pydantic import Field

from agents.ops.shapes import NotBlank, SessionInput, SessionRef, session_ref
from agents.runtime.authority import WRITE
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import compaction, sessions

Keep = Field(0, ge=0, le=200, description="How many of the last turns stay. A call stays with its results.")


class CompactInput(SessionInput):
    summary: NotBlank = Field(
        description="What later turns should know. It becomes the agent's memory, never a system instruction."
    )


class CompactOutput(SessionRef):
    compacted: bool
    archivedTurns: int
    turnCount: int


@operation("v/ops/agent/compact-session", "Compact a session", WRITE, job=True)
def compact_session(call: Call, args: CompactInput) -> CompactOutput:
    """Replace an idle session's conversation with your summary. The model then sees only the summary and
    later turns, while the replaced turns stay, unchanged, beneath the compaction record.

    `archivedTurns` counts the turns folded now, and `turnCount` all turns beneath the record."""
    session = call.session
    with sessions.locked(session):
        folded = compaction.compact(session, args.summary, call.caller.did, call.job_id or "")
    return {
        **session_ref(call.agent, session),
        "compacted": folded > 0,
        "archivedTurns": folded,
        "turnCount": session.turns,
    }


class KeepInput(CompactInput):
    keep: int = Keep


class Kept(CompactOutput):
    keptTurns: int


class Uncompacted(SessionRef):
    restoredTurns: int


@operation("v/ops/session/compact", "Compact, keeping the last turns", WRITE, job=True)
def compact(call: Call, args: KeepInput) -> Kept:
    """Compact as agent/compact-session does, but leave the last `keep` turns in the prompt, after the
    summary. If that would part a call from its result, a few more stay."""
    session = call.session
    with sessions.locked(session):
        kept = compaction.last_turns(session, args.keep)
        folded = compaction.compact(session, args.summary, call.caller.did, call.job_id or "", kept)
    return {
        **session_ref(call.agent, session),
        "compacted": folded > 0,
        "archivedTurns": folded,
        "keptTurns": len(kept),
        "turnCount": session.turns,
    }


@operation("v/ops/session/uncompact", "Undo a compaction", WRITE, job=True)
def uncompact(call: Call, args: SessionInput) -> Uncompacted:
    """Undo a session's newest compaction. The turns that it folded are in the prompt again, and later turns
    stay, each at an index one lower."""
    with sessions.locked(call.session):
        restored = compaction.undo(call.session)
    return {**session_ref(call.agent, call.session), "restoredTurns": restored}
