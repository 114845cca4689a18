"""Compaction appends one record. What it replaced simply stays before it, and leaves the prompt."""

from collections.abc import Sequence

from agents.errors import Conflict, Refused
from agents.harness.turns import Turn
from agents.harness.world import now_ms
from agents.models import Session
from agents.store import batches, forks, sessions
from agents.store.history import visible, visible_indexes


def require_idle(session: Session) -> None:
    if session.busy:
        raise Conflict("Session is active: a cycle is running on it. Try again when it has ended.")


def compact(session: Session, summary: str, caller: str, job_id: str, kept: Sequence[int] = ()) -> int:
    """Fold the visible turns, except those at the indexes `kept`. Returns how many. Call within `locked`."""
    require_idle(session)
    folded = len(visible(session)) - bool(session.records) - len(kept)
    if folded:
        record: Turn = {
            "summary": summary,
            "turns": 0,
            "created": now_ms(),
            "caller": caller,
            "jobId": job_id,
        }
        sessions.append(session, [{**record, "kept": list(kept)} if kept else record])
    return folded


def undo(session: Session) -> int:
    """Remove the newest record. Returns how many turns come back into the prompt. Call within `locked`."""
    require_idle(session)
    if not session.records:
        raise Refused("This session has no compaction to undo", field="sessionId")
    before = len(visible(session)) - 1
    forks.remove_entry(session, session.records[-1])
    return len(visible(session)) - bool(session.records) - before


def last_turns(session: Session, count: int) -> list[int]:
    """The indexes of the last turns in the prompt, and of any that share a batch of calls with them."""
    shown = visible_indexes(session)[bool(session.records) :]
    cut = max(len(shown) - count, 0)
    batch = batches.around(visible(session)[bool(session.records) :], cut)
    return shown[batch.start if batch else cut :]
