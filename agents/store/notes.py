"""What a session knows besides its turns, each thing with the index from which it holds."""

from typing import Any

from agents import jsontext
from agents.formats.transcript import Setup
from agents.models import Note, Session
from agents.store import bulk, deltas

SETUP = ("system", "tools", "settings")
INFERRED = "inferred"  # Tool definitions guessed from the calls, where the source recorded none.
SUPPLIED = "supplied"  # By each part of the setup that the owner gave: where they took it from.
RAW = "raw"  # What a source recorded that belongs to no turn, and its lines that could not be read.
WARNINGS = "warnings"  # What was amiss in the source.
CONFIG = "config"  # The agent's config in an imported export. It is shown, and never acted on.
# A program may put the time in a long system prompt. Then each is kept as its difference from this one.
SYSTEM_BASE = "system base"

_LONG = 1000  # Characters.


def get(session: Session, key: str, at: int | None = None) -> Any:
    latest = 'session_id = %s AND "key" = %s AND "index" <= %s ORDER BY "index" DESC LIMIT 1'
    value = bulk.first(Note, "value", latest, session.pk, key, session.size if at is None else at)
    if key != "system" or not isinstance(value, list):
        return value
    base, (pieces, added) = jsontext.encode(get(session, SYSTEM_BASE, at)), value
    return jsontext.loads(
        deltas.rebuild([(pieces, lambda: added.encode("latin-1")), ([len(base)], lambda: base)])
    )


def put(session: Session, key: str, value: Any, index: int = 0) -> None:
    Note.objects.bulk_create(
        [Note(session=session, key=key, index=index, value=value)],
        update_conflicts=True,
        update_fields=["value"],
        unique_fields=["session", "key", "index"],
    )


def setup_at(session: Session, at: int | None = None) -> Setup:
    """What the recorded program was sending when it asked for the reply at that index."""
    return Setup(*(get(session, key, at) for key in SETUP))


def put_setup(session: Session, setup: Setup, index: int) -> None:
    """Keep whatever differs from what held before."""
    for key in SETUP:
        value = getattr(setup, key)
        if value is not None and value != get(session, key, index):
            is_long = key == "system" and index and len(value) > _LONG
            put(session, key, _difference(session, value, index) if is_long else value, index)


def _difference(session: Session, system: str, index: int) -> list[Any]:
    new = jsontext.encode(system)
    pieces, added = deltas.difference(jsontext.encode(get(session, SYSTEM_BASE, index)), new)
    if len(added) > len(new) // 4:
        put(session, SYSTEM_BASE, system, index)
        pieces, added = [[0, len(new)]], b""
    return [pieces, added.decode("latin-1")]
