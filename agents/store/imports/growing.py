"""Bringing a stored session up to its source, in short transactions.

The session may hold entries that the source does not, such as a compaction made here, so the two
count their indexes differently.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice

from django.db import connection

from agents.harness.turns import Turn, is_record
from agents.models import Session
from agents.models.imports import Origin
from agents.store import compaction, sessions
from agents.store.history import History, history_of
from agents.store.imports import facts
from agents.store.imports.matching import Claim, common
from agents.store.imports.spool import MARK, Spool

_PAUSE_SHARE = 0.1


class Overtaken(Exception):
    """Another import of the same source wrote first."""


@contextmanager
def giving_way() -> Iterator[None]:
    """SQLite has no queue of writers: they retry, and would never find the lock free between batches."""
    began = time.monotonic()
    yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep((time.monotonic() - began) * _PAUSE_SHARE)


def linked(claim: Claim, entries: list[Turn], start: int) -> list[Turn]:
    if subagents := claim.arrival.head.subagents:
        for index, entry in enumerate(entries, start):
            if index in subagents:
                entry["subagent"] = claim.id_for(subagents[index])
    return entries


def grow(claim: Claim, spool: Spool, origin: Origin, revises: bool) -> Iterator[int]:
    """Yields the number of entries in each batch that it has written."""
    session, stored = origin.session, bytes(origin.marks[: origin.size * MARK])
    if len(stored) > len(claim.marks) and stored.startswith(claim.marks) and not (revises or session.hidden):
        return  # An older copy of the source.
    if origin.facts == facts.fingerprint(claim) and stored == claim.marks and origin.key == claim.key:
        return
    kept = claim.arrival.shared + common(stored, claim.marks)
    if kept < len(History.of(origin.spans)):
        with _writing(claim, origin):
            written = _replace(claim, spool, origin, kept)
        yield written
    for batch in spool.entries(claim.arrival, len(History.of(origin.spans))):
        with giving_way(), _writing(claim, origin):
            _append(claim, origin, batch)
        yield len(batch)
    with _writing(claim, origin):
        facts.replace_notes(session, facts.describe(claim, session, origin, partial(place, origin)))
        origin.key, session.hidden = claim.key, False
        origin.save(update_fields=["key", "parent_key", "title", "facts", "links"])
        session.save(update_fields=["title", "program", "hidden"])
        sessions.changed.send(session)


def place(origin: Origin, index: int) -> int:
    """The session's index for the source's. Entries not yet stored will follow its last."""
    history, taken = history_of(origin.session), History.of(origin.spans)
    for entry_id in taken[index:].ids():  # Undoing a compaction removes its record, so look further.
        if (found := history.index_of(entry_id)) is not None:
            return found
    return len(history) + max(0, index - len(taken))


def opening_of(origin: Origin, size: int) -> list[History | list[Turn]]:
    """The source's first entries, as pieces that a branch can start from."""
    history, taken = history_of(origin.session), History.of(origin.spans)[:size]
    if history[:size] == taken:
        return [taken]
    pieces: list[History | list[Turn]] = []
    start = 0
    for index in taken.where(kind="record"):
        record = taken.entry(index)
        if "kept" in record:
            places = map(taken.index_of, history.pick(record["kept"]).ids())
            record["kept"] = [found for found in places if found is not None]
        pieces += [taken[start:index], [record]]
        start = index + 1
    return [*pieces, taken[start:]]


@contextmanager
def _writing(claim: Claim, origin: Origin) -> Iterator[None]:
    with sessions.locked(origin.session):
        compaction.require_idle(origin.session)
        spans = origin.spans
        if not Origin.objects.filter(pk=origin.pk, spans=spans).exists():
            raise Overtaken
        yield
        if origin.spans is not spans:
            changed = ["spans", "size", "facts"] + ["marks"] * (origin.marks is not claim.marks)
            origin.size = len(History.of(origin.spans)) - claim.arrival.shared
            origin.marks, origin.facts = claim.marks, ""
            origin.save(update_fields=changed)


def _append(claim: Claim, origin: Origin, entries: list[Turn]) -> None:
    session, taken = origin.session, History.of(origin.spans)
    for entry in linked(claim, entries, len(taken)):
        if is_record(entry) and "kept" in entry:
            entry["kept"] = [place(origin, index) for index in entry["kept"]]
    before = session.size
    sessions.append(session, entries)
    origin.spans = (taken + history_of(session)[before:]).spans


def _replace(claim: Claim, spool: Spool, origin: Origin, kept: int) -> int:
    """Drop the source's entries from `kept` on. What was added here goes back in at the same distance."""
    session, taken = origin.session, History.of(origin.spans)
    history, cut = history_of(session), place(origin, kept)
    added: list[tuple[int, Turn]] = []
    distance = 0
    for index, entry_id in enumerate(history[cut:].ids(), cut):
        if taken.index_of(entry_id) is None:
            added.append((distance, history.entry(index)))
            distance = 0
        else:
            distance += 1
    sessions.rewrite(session, [history[:cut]])
    origin.spans = taken[:kept].spans
    fresh = chain.from_iterable(spool.entries(claim.arrival, kept))
    for distance, entry in added:
        _append(claim, origin, list(islice(fresh, distance)))
        if "kept" in entry:
            entry["kept"] = [index for index in entry["kept"] if index < session.size]
        sessions.append(session, [entry])
    return len(History.of(origin.spans)) - kept


def is_as_imported(session: Session, origin: Origin) -> bool:
    """No one has compacted, renamed, forked or stepped it."""
    used = session.children.filter(relation="fork").exists() or session.jobs.exists()
    return not used and session.title == origin.title and history_of(session) == History.of(origin.spans)
