"""One byte string as pieces of an earlier one, and bytes of its own.

A piece is `[start, end]` in the earlier string or, as a plain number, that many of the added bytes.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate

Piece = list[int] | int

_MAX_MISSES = 64  # Each miss reads the earlier string once, so this keeps the time linear.
_SHORTEST = 64


def common_start(one: bytes, other: bytes, at: int = 0, other_at: int = 0) -> int:
    """How many bytes are the same from those positions on."""
    view = memoryview(other)
    return _longest(
        min(len(one) - at, len(other) - other_at),
        lambda near, far: one.startswith(view[other_at + near : other_at + far], at + near),
    )


def _common_end(one: bytes, other: bytes, end: int, other_end: int, limit: int) -> int:
    view = memoryview(other)
    return _longest(
        limit, lambda near, far: one.startswith(view[other_end - far : other_end - near], end - far)
    )


def _longest(limit: int, same: Callable[[int, int], bool]) -> int:
    known = 0
    while known < limit:
        middle = (known + limit + 1) // 2
        known, limit = (middle, limit) if same(known, middle) else (known, middle - 1)
    return known


def difference(old: bytes, new: bytes) -> tuple[list[Piece], bytes]:
    """The pieces of `new`, and its added bytes."""
    head = common_start(old, new)
    tail = _common_end(old, new, len(old), len(new), min(len(old), len(new)) - head)
    old_end, end = len(old) - tail, len(new) - tail
    matches = [(0, 0, head)]  # Each is where in `new`, where in `old`, and how long.
    done = probe = cursor = head
    misses = 0
    while misses < _MAX_MISSES:
        # A long probe tells apart the places in a repetitive history; a short one fits a small change.
        length = max(_SHORTEST, min((end - done) // 16, 8192))
        if probe + length > end:
            break
        found = old.find(new[probe : probe + length], cursor, old_end)
        if found < 0:
            probe, misses = probe + max(probe - done, _SHORTEST), misses + 1
            continue
        back = _common_end(old, new, found, probe, min(probe - done, found))
        onward = min(common_start(old, new, found, probe), end - probe)
        matches.append((probe - back, found - back, back + onward))
        done = probe = probe + onward
        cursor = found + onward
    pieces: list[Piece] = []
    added, done = [], 0
    for at, old_at, length in (*matches, (end, old_end, tail)):
        if at > done:
            pieces.append(at - done)
            added.append(new[done:at])
        if length:
            pieces.append([old_at, old_at + length])
        done = at + length
    return pieces, b"".join(added)


def rebuild(differences: Iterable[tuple[list[Piece], Callable[[], bytes]]]) -> bytes:
    """The newest string of a chain, given newest first. No string before it is ever built."""
    found: dict[int, bytes] = {}
    wanted: list[tuple[int, int, int]] | None = None  # Start, end, and the place in the result.
    for pieces, read_added in differences:
        starts = [0, *accumulate(p if isinstance(p, int) else p[1] - p[0] for p in pieces)]
        offsets = [0, *accumulate(p if isinstance(p, int) else 0 for p in pieces)]
        earlier, added = [], b""
        for start, end, place in [(0, starts[-1], 0)] if wanted is None else wanted:
            while start < end:
                number = bisect_right(starts, start) - 1
                piece, skip = pieces[number], start - starts[number]
                length = min(end, starts[number + 1]) - start
                if isinstance(piece, int):
                    added = added or read_added()
                    found[place] = added[offsets[number] + skip : offsets[number] + skip + length]
                else:
                    earlier.append((piece[0] + skip, piece[0] + skip + length, place))
                start, place = start + length, place + length
        if not (wanted := earlier):
            break
    return b"".join(found[place] for place in sorted(found))
