"""Calls that left no turn: those that failed and were tried again, and those that repeated an answer."""

from typing import Any

from agents.analysis.recording.marks import Marks
from agents.harness.turns import Turn
from agents.models import Session
from agents.models.proxy import Track
from agents.store import notes, sessions, tally, tracks
from agents.store.history import history_of

KEY = "attempts"  # A note at the index of the reply: {count, latest: [{sent, reply}]}.
_KEPT = 10


def at(session: Session, start: int, end: int) -> dict[int, dict[str, Any]]:
    return dict(session.notes.filter(key=KEY, index__gte=start, index__lt=end).values_list("index", "value"))


def add(session: Session, index: int, sent_id: int, reply: Turn) -> None:
    known = at(session, index, index + 1).get(index, {"count": 0, "latest": []})
    latest = [*known["latest"], {"sent": sent_id, "reply": reply}][-_KEPT:]
    notes.put(session, KEY, {"count": known["count"] + 1, "latest": latest}, index)
    tally.count_aside(session, reply)
    session.save(update_fields=tally.ASIDE)


def settle_failure(track: Track, following: Marks | None) -> int:
    """The program has moved on from a failed call. Returns how many turns of it the program kept."""
    (entry_id, sent_id), track.failure = track.failure, None
    session, history = track.session, history_of(track.session)
    if history.index_of(entry_id) != session.size - 1:
        return 0
    (failed,) = history[-1:].entries()
    if following == Marks.of([failed]):  # As when a user interrupts a reply.
        track.spans = (tracks.view_of(track) + history[-1:]).spans
        return 1
    sessions.rewrite(session, [history[:-1]], opening_known=True)
    add(session, session.size, sent_id, failed)
    return 0
