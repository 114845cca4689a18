"""Compacting a session without losing its history."""

from pydantic import Field

from agents.ops.shapes import NotBlank, SessionInput, SessionRef, session_ref
from agents.runtime.authority import WRITE
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import compaction, sessions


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
