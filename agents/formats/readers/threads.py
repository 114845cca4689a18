"""Sessions that grow as a log is read, and leave memory in stretches."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from agents.formats.source import Source
from agents.formats.titles import is_injected
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.fields import keep
from agents.harness.turns import Turn

STRETCH_CHARACTERS = 1_000_000
MAX_HELD_LINES = 2_000

_Value = TypeVar("_Value")


class Recent(OrderedDict[str, _Value]):
    """What is known of a log's latest lines. Links to older ones are not followed, which bounds memory."""

    def __init__(self, limit: int = 100_000) -> None:
        super().__init__()
        self._limit = limit

    def put(self, key: str, value: _Value) -> None:
        self[key] = value
        if len(self) > self._limit:
            self.popitem(last=False)


class Thread:
    """One session. A reader subclasses this to hold back the lines of a reply until it is whole."""

    def __init__(self, head: Transcript) -> None:
        self.stretch = head
        self.key = head.key
        self.size = head.branch_at or 0
        self.setup = Setup()
        self.is_needed = False  # It has something to show, or a branch.
        self._is_announced = False
        self._notes: list[Any] = []
        self._spills = 0

    def settle(self) -> None:
        """Add whatever was held back."""

    def inherit(self, parent: Any) -> None:
        """Start as a branch of another thread of the same class."""
        self.change_setup(parent.setup)

    def add(self, entry: Turn) -> None:
        if entry.get("role") == "user" and is_injected(entry):
            entry["source"] = "harness"
        if self._notes:
            keep(entry, "linesBefore", self._notes)
            self._notes = []
        self.stretch.entries.append(entry)
        self.size += 1
        self.is_needed = True

    def note(self, line: Any) -> None:
        """Keep a line that is no turn, with the next entry."""
        self._notes.append(line)
        if len(self._notes) == MAX_HELD_LINES:
            self._spills += 1
            self.stretch.raw[f"lines before turn {self.size} ({self._spills})"], self._notes = self._notes, []

    def change_setup(self, setup: Setup) -> None:
        """Use this setup from the next entry on. Until a model is named, it is the opening one."""
        if setup != self.setup:
            is_opening = self.setup.settings is None and not self._is_announced
            self.stretch.setups[self.stretch.branch_at or 0 if is_opening else self.size] = setup
            self.setup = setup

    def has_news(self) -> bool:
        return self.is_needed and bool(self.stretch.entries or self.stretch.raw or not self._is_announced)

    def take(self, last: bool) -> Transcript:
        stretch = self.stretch
        self.stretch = replace(stretch, entries=[], setups={}, title=None, subagents={}, raw={}, warnings=[])
        self._is_announced, stretch.last = True, last
        if last and self._notes:
            stretch.raw["linesAfter"] = self._notes
        return stretch


def stretches(source: Source, steps: Iterable[Any], threads: list[Any]) -> Iterator[Transcript]:
    """Run through `steps`, which fill `threads` from the source, and yield what they hold as it builds up."""
    mark = 0
    for _ in steps:
        if source.characters - mark > STRETCH_CHARACTERS:
            mark = source.characters
            yield from (thread.take(last=False) for thread in threads if thread.has_news())
    for thread in threads:
        thread.settle()
        if thread.is_needed:
            yield thread.take(last=True)
