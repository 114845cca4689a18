"""Logs in which the user can go back and say something else.

Such a log is cut at each prompt into exchanges, which form a tree. The path to a tree's newest exchange is
the session, and every other path is an abandoned branch. That takes a look ahead, before the real read.
"""

from array import array
from collections.abc import Callable
from typing import Generic, TypeVar

from agents.formats.readers.threads import Thread
from agents.formats.readers.values import Keys
from agents.formats.transcript import Transcript

ROOT = -1

_Thread = TypeVar("_Thread", bound=Thread)


class Exchanges:
    """Each exchange's first line, its parent and the id of its session, in flat arrays to keep them small."""

    def __init__(self) -> None:
        self.starts = array("q")
        self.parents = array("q")
        self.sessions: list[str] = []

    def add(self, line: int, parent: int, session: str) -> int:
        self.starts.append(line)
        self.parents.append(parent)
        self.sessions.append(self.sessions[-1] if self.sessions[-1:] == [session] else session)
        return len(self.starts) - 1

    def leaves(self) -> "array[int]":
        """For each exchange, the newest one that descends from it."""
        leaves = array("q", range(len(self.parents)))
        for exchange in reversed(range(len(leaves))):
            if (parent := self.parents[exchange]) != ROOT:
                leaves[parent] = max(leaves[parent], leaves[exchange])
        return leaves


class Router(Generic[_Thread]):
    """Says which thread each line belongs to. The first exchange must be a root that starts at line 0."""

    def __init__(self, exchanges: Exchanges, new_thread: Callable[[Transcript], _Thread]) -> None:
        self._exchanges = exchanges
        self._new_thread = new_thread
        self._leaves = exchanges.leaves()
        self._by_leaf: dict[int, _Thread] = {}
        self._ends = array("q")  # The size of its thread where each exchange so far ended.
        self._keys = Keys()
        self._thread = self._open(0, "")
        self.session = self._thread  # The thread at the root of the current tree.

    def thread_at(self, line: int, name: str) -> _Thread:
        """`name` is the same for this line whenever the file is read. A branch is keyed by its first."""
        starts = self._exchanges.starts
        while (following := len(self._ends) + 1) < len(starts) and starts[following] <= line:
            self._thread.settle()
            self._ends.append(self._thread.size)
            self._thread = self._by_leaf.get(self._leaves[following]) or self._open(following, name)
        return self._thread

    def _open(self, exchange: int, name: str) -> _Thread:
        leaf, parent = self._leaves[exchange], self._exchanges.parents[exchange]
        session = self._exchanges.sessions[leaf]
        if parent == ROOT:
            thread = self.session = self._new_thread(Transcript(self._keys.distinct(session)))
        else:
            trunk = self._by_leaf[self._leaves[parent]]
            trunk.is_needed = True
            key = self._keys.distinct(f"{session}/{name}")
            thread = self._new_thread(Transcript(key, parent=trunk.key, branch_at=self._ends[parent]))
            thread.inherit(trunk)
        self._by_leaf[leaf] = thread
        return thread
