"""Telling whether a request carries on a conversation, by a short mark for each turn."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from agents.formats.transcript import substance
from agents.harness.turns import Turn

SIZE = 8
_ROLES = {"assistant": b"a", "tool": b"t"}


def mark(turn: Turn) -> bytes:
    return _ROLES.get(turn["role"], b"u") + hashlib.blake2b(substance(turn), digest_size=SIZE - 1).digest()


@dataclass(frozen=True)
class Marks:
    """The marks of a conversation, packed, so that long ones compare in no time."""

    packed: bytes = b""

    @classmethod
    def of(cls, turns: Iterable[Turn]) -> "Marks":
        return cls(b"".join(map(mark, turns)))

    def __len__(self) -> int:
        return len(self.packed) // SIZE

    def __add__(self, other: "Marks") -> "Marks":
        return Marks(self.packed + other.packed)

    def __getitem__(self, window: slice) -> "Marks":
        start, stop, _ = window.indices(len(self))
        return Marks(self.packed[start * SIZE : stop * SIZE])

    def each(self) -> list[bytes]:
        return [self.packed[at : at + SIZE] for at in range(0, len(self.packed), SIZE)]

    def startswith(self, other: "Marks") -> bool:
        return self.packed.startswith(other.packed)

    @property
    def roles(self) -> bytes:
        """A letter for each turn: `a` for a reply, `t` for a tool's result, `u` for any other."""
        return self.packed[::SIZE]

    @property
    def answered(self) -> int:
        """How many turns there are up to and with the last reply."""
        return self.roles.rfind(b"a") + 1


def number(data: bytes) -> int:
    """A hash that fits an integer column."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def find_in(known: Marks, sent: Marks) -> list[int | None]:
    """Where each sent turn is among the known ones, in order. Of equal turns, a trim keeps the newest."""
    places: dict[bytes, list[int]] = {}
    for position, each in enumerate(known.each()):
        places.setdefault(each, []).append(position)
    found: list[int | None] = []
    before = len(known)
    for each in reversed(sent.each()):
        left = places.get(each, [])
        while left and left[-1] >= before:
            left.pop()
        found.append(left[-1] if left else None)
        before = left[-1] if left else before
    return found[::-1]
