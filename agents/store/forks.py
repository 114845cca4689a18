"""Forks and other rewrites of a history. They share every turn that they leave as it was."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from django.db.models import F

from agents.harness.turns import Turn, is_record
from agents.models import Note, Session
from agents.store import bulk, notes, sessions
from agents.store.history import History, history_of

_CARRIED = (*notes.SETUP, notes.SYSTEM_BASE, notes.INFERRED, notes.SUPPLIED)


@dataclass(frozen=True)
class Changes:
    """What differs from a history. Every index is one of that history's."""

    at: int  # Where it is cut.
    edits: Mapping[int, Turn | None] = field(default_factory=dict)  # None leaves the entry out.
    insertions: Mapping[int, Sequence[Turn]] = field(default_factory=dict)  # They go before that index.

    @property
    def first(self) -> int:
        return min([self.at, *self.edits, *self.insertions])

    def moved(self, index: int) -> int:
        """Where the entry at that index ends up, or the next one if it is left out."""
        places, added = self._added
        return index - bisect_left(self._dropped, index) + added[bisect_right(places, index)]

    @cached_property
    def _dropped(self) -> list[int]:
        return sorted(index for index, turn in self.edits.items() if turn is None)

    @cached_property
    def _added(self) -> tuple[list[int], list[int]]:
        places = sorted(self.insertions)
        return places, [0, *accumulate(len(self.insertions[place]) for place in places)]


def fork(source: Session, changes: Changes, title: str | None = None) -> Session:
    """Call it within `locked(source)`."""
    pieces = _pieces(source, changes)
    made = sessions.create(
        source.agent,
        title=title or source.title,
        opening=source.opening,
        program=source.program,
        parent=source,
        relation="fork",
        parent_index=changes.first,
    )
    sessions.rewrite(made, pieces, opening_known=_keeps_opening(source, changes))
    keys = ", ".join(["%s"] * len(_CARRIED))
    where = f'session_id = %s AND "index" <= %s AND "key" IN ({keys}) ORDER BY "index"'
    _put_notes(made, bulk.select(Note, where, source.pk, changes.at, *_CARRIED), changes)
    return made


def remove_entry(session: Session, index: int) -> None:
    """Take one entry out of the session itself. Call it within `locked`."""
    changes = Changes(session.size, {index: None})
    sessions.rewrite(session, _pieces(session, changes))
    later = session.notes.filter(index__gte=index)
    moving = list(later.order_by("index"))
    later.delete()
    _put_notes(session, moving, changes)
    session.children.filter(parent_index__gt=index).update(parent_index=F("parent_index") - 1)


def _keeps_opening(source: Session, changes: Changes) -> bool:
    return source.opening is not None and not (changes.edits or changes.insertions)


def _pieces(source: Session, changes: Changes) -> list[History | Sequence[Turn]]:
    history = history_of(source)
    edits = {**changes.edits, **_moved_records(source, changes)}
    pieces: list[History | Sequence[Turn]] = []
    fresh: list[Turn] = []
    done = 0
    for index in sorted({*edits, *changes.insertions, changes.at}):
        if done < index:
            pieces += [fresh, history[done:index]]
            fresh = []
        fresh += changes.insertions.get(index, ())
        if turn := edits.get(index):
            fresh.append(turn)
        done = index + (index in edits)
    return [piece for piece in (*pieces, fresh) if len(piece)]


def _moved_records(source: Session, changes: Changes) -> dict[int, Turn]:
    """A record counts the turns before it and names those that it keeps, so moving any rewrites it."""
    rewritten: dict[int, Turn] = {}
    shifts = [*changes.insertions, *(index for index, turn in changes.edits.items() if turn is None)]
    for index in source.records:
        if not min(shifts, default=changes.at) <= index < changes.at:
            continue
        stored = history_of(source).entry(index)
        record = changes.edits.get(index, stored)
        if record is None or not is_record(record):
            continue
        rewritten[index] = record.copy()
        if kept := record.get("kept"):
            rewritten[index]["kept"] = list(_moved_kept(kept, changes))
    return rewritten


def _moved_kept(kept: list[int], changes: Changes) -> Iterator[int]:
    """In the same order, with whatever is inserted beside them."""

    def inserted(place: int) -> range:
        return range(changes.moved(place) - len(changes.insertions.get(place, ())), changes.moved(place))

    staying = set(kept)
    for index in kept:
        yield from inserted(index)
        if changes.edits.get(index, True):
            yield changes.moved(index)
        if index + 1 not in staying:
            yield from inserted(index + 1)


def _put_notes(session: Session, carried: list[Note], changes: Changes) -> None:
    """A note holds from just after the entry before it, so it covers whatever is inserted at its index."""
    placed = {
        (note.key, changes.moved(note.index) - len(changes.insertions.get(note.index, ()))): note.value
        for note in carried
    }
    bulk.insert(
        [Note(session=session, key=key, index=index, value=value) for (key, index), value in placed.items()]
    )
