"""Compaction appends one record. What it replaced simply stays before it, and leaves the prompt."""

from collections.abc import Sequence

from agents.errors import Conflict
from agents.harness.turns import Turn
from agents.harness.world import now_ms
from agents.models import Session
from agents.store import sessions
from agents.store.history import visible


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
