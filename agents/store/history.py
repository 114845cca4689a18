"""A history: a few ranges of append-only logs.

Each session writes to a log of its own, and an entry's id is `log * LOG_SIZE + position`. So a range
of a log is a range of primary keys, and a fork, a job or a prompt refers to any number of turns with
a few integers.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from agents import jsontext
from agents.errors import NotFound
from agents.harness.turns import Turn
from agents.models import Entry, Session
from agents.store import bulk

LOG_SIZE = 2**32
_BATCH = 2000


@dataclass(frozen=True)
class History:
    spans: tuple[tuple[int, int], ...] = ()  # Each is the first id and the one past the last.

    @classmethod
    def of(cls, spans: Iterable[Sequence[int]]) -> "History":
        joined: list[tuple[int, int]] = []
        for first, end in spans:
            if joined and joined[-1][1] == first:
                joined[-1] = (joined[-1][0], end)
            elif first < end:
                joined.append((first, end))
        return cls(tuple(joined))

    def __len__(self) -> int:
        return sum(end - first for first, end in self.spans)

    def __add__(self, other: "History") -> "History":
        return History.of(self.spans + other.spans)

    def __getitem__(self, window: slice) -> "History":
        start, stop, _ = window.indices(len(self))
        cut = []
        for first, end in self.spans:
            cut.append((first + max(start, 0), min(end, first + stop)))
            start, stop = start - (end - first), stop - (end - first)
        return History.of(span for span in cut if span[0] < span[1])

    def pick(self, indexes: Iterable[int]) -> "History":
        if isinstance(indexes, range):
            return self[indexes.start : indexes.stop]
        return History.of(span for index in indexes for span in self[index : index + 1].spans)

    def ids(self) -> Iterator[int]:
        return (entry_id for span in self.spans for entry_id in range(*span))

    def index_of(self, entry_id: int) -> int | None:
        before = 0
        for first, end in self.spans:
            if first <= entry_id < end:
                return before + entry_id - first
            before += end - first
        return None

    def shared_with(self, other: "History") -> int:
        """How many entries at the start are the very same ones."""
        count = 0
        for (first, end), (other_first, other_end) in zip(self.spans, other.spans, strict=False):
            count += min(end, other_end) - first if first == other_first else 0
            if (first, end) != (other_first, other_end):
                break
        return count

    def columns(self, *fields: Any) -> Iterator[tuple[Any, ...]]:
        """Those columns of every entry, in order, read in batches."""
        for first, end in self.spans:
            for start in range(first, end, _BATCH):
                stop = min(end, start + _BATCH)
                if all(isinstance(field, str) for field in fields):
                    yield from bulk.values(Entry, fields, "id >= %s AND id < %s ORDER BY id", start, stop)
                else:
                    yield from (
                        Entry.objects.filter(id__gte=start, id__lt=stop).order_by("id").values_list(*fields)
                    )

    def where(self, **conditions: Any) -> Iterator[int]:
        """The indexes of the entries that meet the conditions."""
        before = 0
        for first, end in self.spans:
            rows = Entry.objects.filter(id__gte=first, id__lt=end, **conditions).order_by("id")
            yield from (before + entry_id - first for entry_id in rows.values_list("id", flat=True))
            before += end - first

    def entries(self) -> Iterator[Turn]:
        return (jsontext.loads(body) for (body,) in self.columns("body"))

    def get(self, index: int) -> Turn:
        """The entry at that index, or an empty one past the end."""
        return next(self[index : index + 1].entries(), Turn())

    def entry(self, index: int) -> Turn:
        if found := self.get(index):
            return found
        raise NotFound(f"This session has no turn {index}")


def history_of(session: Session) -> History:
    return History.of(session.spans)


def visible(session: Session, at: int | None = None) -> History:
    """What a prompt holds just before index `at`: the newest record, the turns it kept, and the rest."""
    history = history_of(session)
    return History.of(span for part in _visible_ranges(session, at) for span in history.pick(part).spans)


def visible_indexes(session: Session, at: int | None = None) -> list[int]:
    return list(chain(*_visible_ranges(session, at)))


def _visible_ranges(session: Session, at: int | None) -> list[range]:
    end = session.size if at is None else at
    start = max((index for index in session.records if index < end), default=None)
    if start is None:
        return [range(end)]
    kept = history_of(session).entry(start).get("kept", ())
    return [*(range(index, index + 1) for index in (start, *kept)), range(start + 1, end)]
