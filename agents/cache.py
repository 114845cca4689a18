"""Keeping the most recently used values in memory, within a bound."""

import math
import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class Cache(Generic[V]):
    """At most `count` values, whose sizes add up to at most `size`. The newest stays, however large.

    Unlike `functools.lru_cache`, it weighs its values and can forget one of them. Any thread may use it.
    """

    def __init__(self, count: int, size: float = math.inf) -> None:
        self._count, self._room = count, size
        self._used = 0
        self._values: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            if key not in self._values:
                return None
            self._values.move_to_end(key)
            return self._values[key][0]

    def put(self, key: Hashable, value: V, size: int = 0) -> V:
        with self._lock:
            self.forget(key)
            self._values[key] = value, size
            self._used += size
            while len(self._values) > self._count or (self._used > self._room and len(self._values) > 1):
                self.forget(next(iter(self._values)))
        return value

    def forget(self, key: Hashable) -> None:
        with self._lock:
            if key in self._values:
                self._used -= self._values.pop(key)[1]

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
            self._used = 0
