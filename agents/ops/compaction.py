"""Compaction that can be checked first and undone afterwards."""

from agents.ops.shapes import SessionInput, SessionRef, session_ref
from agents.runtime.authority import WRITE
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import compaction, sessions


class Uncompacted(SessionRef):
    restoredTurns: int


@operation("v/ops/session/uncompact", "Undo a compaction", WRITE, job=True)
def uncompact(call: Call, args: SessionInput) -> Uncompacted:
    """Undo a session's newest compaction. The turns that it folded are in the prompt again, and later turns
    stay, each at an index one lower."""
    with sessions.locked(call.session):
        restored = compaction.undo(call.session)
    return {**session_ref(call.agent, call.session), "restoredTurns": restored}
