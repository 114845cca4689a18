"""Making, finding and writing to sessions."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal

from agents import jsontext
from agents.errors import NotFound, Refused
from agents.harness.turns import Turn, is_record
from agents.harness.world import now_ms
from agents.models import Agent, Entry, Loan, Session
from agents.store import bulk, tally
from agents.store.entries import row_for
from agents.store.history import LOG_SIZE, History, history_of

# Both are sent inside the transaction, with the session as sender.
wrote = Signal()  # entries: {id: entry}, newly stored
changed = Signal()  # Its history grew or was rewritten.

_HEX = re.compile(r"(?:0[xX])?((?:[0-9a-fA-F]{2})+)")


def read_id(given: str, name: str = "sessionId") -> str:
    if match := _HEX.fullmatch(given):
        return match[1].lower()
    raise Refused(f"Invalid {name} format: expected hex digits, with or without 0x", field=name)


def find(agent: Agent, session_id: str) -> Session | None:
    found = bulk.select(Session, "agent_id = %s AND sid = %s AND NOT hidden", agent.pk, read_id(session_id))
    for session in found:
        session.agent = agent
    return next(iter(found), None)


def newest(owner: str) -> QuerySet[Session]:
    """Across a user's agents. With a join in place of the subquery, SQLite would sort every session."""
    owned = Exists(Agent.objects.filter(pk=OuterRef("agent"), owner=owner))
    return Session.objects.filter(owned, hidden=False).select_related("agent").order_by("-updated")


def create(agent: Agent, **fields: Any) -> Session:
    return bulk.add(Session(agent=agent, **fields))


def create_many(drafts: Sequence[tuple[Session, Sequence[Turn]]]) -> None:
    """Save one agent's new sessions with their entries, faster than one by one. Call it in a transaction."""
    made = [session for session, _ in drafts]
    rows = [[row_for(*item) for item in _numbered(entries, 0, 0).items()] for _, entries in drafts]
    for (session, entries), own in zip(drafts, rows, strict=True):
        session.written, session.opening = len(own), tally.opening(entries)
        tally.count(session, ((row.kind, row.failed, row.usage) for row in own))
    bulk.insert(made)
    found = Session.objects.filter(agent=made[0].agent, sid__in=[session.sid for session in made])
    logs = dict(found.values_list("sid", "pk"))
    for session, own in zip(made, rows, strict=True):
        session.pk, session._state.adding = logs[session.sid], False
        first = session.pk * LOG_SIZE
        session.spans = History.of([(first, first + len(own))]).spans
        for row in own:
            row.id += first
    bulk.update(made, ["spans"])
    bulk.insert([row for own in rows for row in own])
    stored: dict[int, Turn] = {}
    for (session, entries), own in zip(drafts, rows, strict=True):
        tally.close_blocks(own)
        stored |= _numbered(entries, session.pk * LOG_SIZE, 0)
    # Once for all: the index and whoever watches the list need only know the agent.
    wrote.send(made[-1], entries=stored)
    changed.send(made[-1])


@contextmanager
def locked(session: Session) -> Iterator[None]:
    """A transaction in which `session` is current and no one else writes to it."""
    with transaction.atomic():
        if not bulk.lock(session, may_delete=True):
            raise NotFound("Session deleted")
        yield


def append(session: Session, entries: Sequence[Turn]) -> None:
    """Add entries to the end. Call it within `locked`, or in the transaction that made the session."""
    history, rows = _write(session, entries, session.turns)
    session.spans = (history_of(session) + history).spans
    tally.count(session, ((row.kind, row.failed, row.usage) for row in rows))
    session.opening = session.opening or tally.opening(entries)
    _save(session)


def rewrite(
    session: Session, pieces: Sequence[History | Sequence[Turn]], opening_known: bool = False
) -> None:
    """Make the history out of stretches of stored ones, which are shared, and new entries.

    A stored record is used as it is, so write it anew if the turns before it have changed in number.
    The same locking rule holds as for `append`.
    """
    history = History()
    for piece in pieces:
        if not isinstance(piece, History):
            has_record = any(map(is_record, piece))
            turns_before = len(history) - tally.kinds(history).count("r") if has_record else 0
            piece, _ = _write(session, piece, turns_before)
        history += piece
    borrowed = set(history.spans) - set(history_of(session).spans)
    bulk.insert(
        [
            Loan(session=session, log=first // LOG_SIZE, first=first, end=end)
            for first, end in borrowed
            if first // LOG_SIZE != session.pk
        ]
    )
    session.spans = history.spans
    tally.recount(session, opening_known)
    _save(session)


def rename(session: Session, title: str | None) -> None:
    session.title = jsontext.printable((title or "").strip()) or None
    Session.objects.filter(pk=session.pk).update(title=session.title)


def _write(session: Session, entries: Sequence[Turn], turns_before: int) -> tuple[History, list[Entry]]:
    first = session.pk * LOG_SIZE + session.written
    stored = _numbered(entries, first, turns_before)
    rows = [row_for(entry_id, entry) for entry_id, entry in stored.items()]
    bulk.insert(rows)
    session.written += len(rows)
    tally.close_blocks(rows)
    wrote.send(session, entries=stored)
    return History.of([(first, first + len(rows))]), rows


def _numbered(entries: Sequence[Turn], first: int, turns_before: int) -> dict[int, Turn]:
    stored: dict[int, Turn] = {}
    for entry_id, entry in enumerate(entries, first):
        stored[entry_id] = {**entry, "turns": turns_before} if is_record(entry) else entry
        turns_before += not is_record(entry)
    return stored


def _save(session: Session) -> None:
    session.updated = now_ms()
    bulk.update([session], ["spans", "written", "updated", *tally.FIELDS])
    changed.send(session)
