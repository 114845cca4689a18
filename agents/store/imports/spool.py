"""A source's sessions, set aside on disk until all of it has been read.

So a file that is refused halfway has stored nothing, and each session is known whole before it is
compared with those already stored.
"""

import hashlib
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from agents import config, jsontext
from agents.formats.inferred import infer_tools
from agents.formats.transcript import Transcript, substance
from agents.harness.turns import ToolDefinition, Turn

MARK = 8  # Bytes of hash for each entry.
# What one transaction writes. Other writers wait that long.
BATCH_ENTRIES = 1000
BATCH_BYTES = 1_000_000

_IN_MEMORY = 8_000_000
_KEPT_WARNINGS = 50


def mark(data: bytes | bytearray) -> bytes:
    return hashlib.blake2b(data, digest_size=MARK).digest()


@dataclass
class Arrival:
    """One session of the source. `head` is all its stretches in one, without their entries."""

    head: Transcript
    number: int  # From 1, in order of first appearance.
    marks: bytearray = field(default_factory=bytearray)
    batches: list[tuple[int, int]] = field(default_factory=list)  # Where each is, and how many entries.
    weight: int = 0  # In bytes of JSON.
    inferred: list[ToolDefinition] = field(default_factory=list)
    began: int | None = None

    @property
    def shared(self) -> int:
        """How many entries it has from the session that it branched from."""
        return self.head.branch_at or 0

    @property
    def size(self) -> int:
        return self.shared + len(self.marks) // MARK

    @property
    def has_tools(self) -> bool:
        opening = self.head.setups.get(min(self.head.setups, default=0))
        return opening is not None and opening.tools is not None


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.first: Transcript | None = None
        self.size = 0  # In entries.
        self._warnings: list[tuple[int, str]] = []  # Each with the number of its session.
        self._unlisted = 0
        self._file = file
        self._open: dict[str, Arrival] = {}
        self._places: dict[str, int] = {}  # By key, in order of first appearance.

    def add(self, stretch: Transcript) -> None:
        arrival = self._open.pop(stretch.key, None) or self.find(stretch.key) or self._begin(stretch)
        _merge(arrival.head, stretch)
        self._keep_entries(arrival, stretch.entries)
        if not arrival.has_tools:
            arrival.inferred = infer_tools(stretch.entries, arrival.inferred)
        listed = stretch.warnings[: _KEPT_WARNINGS - len(self._warnings)]
        self._warnings += [(arrival.number, warning) for warning in listed]
        self._unlisted += len(stretch.warnings) - len(listed)
        if stretch.last:
            self._places[stretch.key] = self._put(arrival)
        else:
            self._open[stretch.key] = arrival

    @property
    def warnings(self) -> list[str]:
        """The first few. One about a turn says which session's, if there are several."""
        named = [
            f"session {number}, {text}" if len(self._places) > 1 and text.startswith("turn ") else text
            for number, text in self._warnings
        ]
        return named + [f"{self._unlisted:,} more warnings: see each session's page"] * (self._unlisted > 0)

    def find(self, key: str) -> Arrival | None:
        if key in self._open or key not in self._places:
            return self._open.get(key)
        arrival: Arrival = self._get(self._places[key])
        return arrival

    def arrivals(self) -> Iterator[Arrival]:
        """Each session once, and after its parent."""
        waiting = dict.fromkeys(self._places)
        for first in self._places:
            line, key = [], first
            while key in waiting and (arrival := self.find(key)):
                del waiting[key]
                line.append(arrival)
                key = arrival.head.parent or ""
            yield from reversed(line)

    def entries(self, arrival: Arrival, start: int = 0) -> Iterator[list[Turn]]:
        """Its own entries from that index on, a batch at a time."""
        index = arrival.shared
        for place, count in arrival.batches:
            if index + count > start:
                yield self._get(place)[max(0, start - index) :]
            index += count

    def _begin(self, stretch: Transcript) -> Arrival:
        head = replace(stretch, entries=[], setups={}, subagents={}, raw={}, warnings=[])
        arrival = Arrival(head, len(self._places) + 1)
        self.first = self.first or arrival.head
        self._places[stretch.key] = -1
        if arrival.shared and (parent := self.find(stretch.parent or "")):
            inherited = parent.head.setups.items()
            arrival.head.setups = {index: setup for index, setup in inherited if index <= arrival.shared}
            arrival.inferred = parent.inferred
        return arrival

    def _keep_entries(self, arrival: Arrival, entries: list[Turn]) -> None:
        start = weight = 0
        for end, entry in enumerate(entries, 1):
            body = jsontext.encode(entry)
            arrival.marks += mark(substance(entry) if arrival.head.is_call else body)
            arrival.began = arrival.began or entry.get("ts")
            weight += len(body)
            if end == len(entries) or end - start == BATCH_ENTRIES or weight > BATCH_BYTES:
                arrival.batches.append((self._put(entries[start:end]), end - start))
                arrival.weight += weight
                start, weight = end, 0
        self.size += len(entries)

    def _put(self, value: object) -> int:
        place = self._file.seek(0, 2)
        pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
        return place

    def _get(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)  # The file has no name, so nothing else can have written to it.


@contextmanager
def spooled(stretches: Iterable[Transcript]) -> Iterator[Spool]:
    # In the home folder, because the system's temporary one is often held in memory.
    with SpooledTemporaryFile(_IN_MEMORY, dir=str(config.home())) as file:
        spool = Spool(file)
        for stretch in stretches:
            spool.add(stretch)
        yield spool


def _merge(head: Transcript, stretch: Transcript) -> None:
    head.title = stretch.title or head.title
    head.program = stretch.program or head.program
    head.setups |= stretch.setups
    head.subagents |= stretch.subagents
    head.raw |= stretch.raw
    head.warnings += stretch.warnings[: _KEPT_WARNINGS - len(head.warnings)]
