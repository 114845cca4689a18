"""Lining up two sequences, and two texts word by word."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

_LONGEST = 20_000  # Items a side. The comparison takes a bit for each pair of them.
_WORD = re.compile(r"[\u2e80-\u9fff]|\w{1,80}|\s+|.", re.DOTALL)  # Chinese and Japanese go by character.
_AROUND = 90  # Unchanged characters shown on each side of a change.

Run = tuple[bool, range, range]  # Whether they are the same, and the stretch of each side.
Pair = tuple[int | None, int | None]


class Words(TypedDict):
    op: Literal["same", "removed", "added", "skipped"]
    text: str
    of: NotRequired[str]  # What kind of text is skipped.


def shared_ends(old: Sequence[Any], new: Sequence[Any]) -> tuple[int, int]:
    """How many items are the same at the start, and then at the end."""
    start = _shared_start(old, new)
    return start, _shared_start(old[start:][::-1], new[start:][::-1])


def runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Run]:
    """Alternating stretches that are the same and that differ."""
    from rapidfuzz.distance import Indel

    start, end = shared_ends(old, new)
    found: list[Run] = [(True, range(start), range(start))]
    left, right = start, start
    middles = old[start : len(old) - end][:_LONGEST], new[start : len(new) - end][:_LONGEST]
    blocks = [
        (a + start, b + start, size) for a, b, size in Indel.opcodes(*middles).as_matching_blocks() if size
    ]
    for a, b, size in (*blocks, (len(old) - end, len(new) - end, end)):
        found += [(False, range(left, a), range(right, b)), (True, range(a, a + size), range(b, b + size))]
        left, right = a + size, b + size
    return [run for run in found if run[1] or run[2]]


def paired(
    old: range, new: range, old_kinds: Sequence[Hashable], new_kinds: Sequence[Hashable]
) -> Iterator[Pair]:
    """Within stretches that differ, put side by side the items that are of one kind."""
    for alike, left, right in runs(old_kinds, new_kinds):
        if alike:
            yield from ((old[a], new[b]) for a, b in zip(left, right, strict=True))
        else:
            yield from ((old[a], None) for a in left)
            yield from ((None, new[b]) for b in right)


def words(old: str, new: str, room: int = 3000) -> list[Words]:
    """The changes with some text around each, in about `room` characters. "skipped" says what is left out."""
    shown: list[Words] = []
    pieces = _word_runs(old, new)
    for place, (same, before, after) in enumerate(pieces):
        if room <= 0:
            rest = sum(not piece[0] for piece in pieces[place:])
            return [
                *shown,
                {"op": "skipped", "text": f"{rest:,} more changes" if rest else "no more changes"},
            ]
        if same:
            added = _shortened("same", before, _AROUND * (place > 0), _AROUND * (place < len(pieces) - 1))
        else:
            added = [
                *_shortened("removed", before, room // 3 + 40, 40),
                *_shortened("added", after, room // 3 + 40, 40),
            ]
        shown += added
        room -= sum(len(piece["text"]) + 25 for piece in added)
    return shown


def _shared_start(old: Sequence[Any], new: Sequence[Any]) -> int:
    """By comparing slices, which is far quicker than a loop over items."""
    done, step, most = 0, 64, min(len(old), len(new))
    while done + step <= most and old[done : done + step] == new[done : done + step]:
        done, step = done + step, step * 2
    ends = range(done + 1, min(done + step, most) + 1)
    return done + bisect_left(ends, True, key=lambda end: old[done:end] != new[done:end])


def _word_runs(old: str, new: str) -> list[tuple[bool, str, str]]:
    # Only the middle is split into words. It starts a little early, so that no changed word is cut.
    start, end = (max(shared - 80, 0) for shared in shared_ends(old, new))
    left, right = (_split(text[start : len(text) - end]) for text in (old, new))
    found = [
        (same, "".join(left[a.start : a.stop]), "".join(right[b.start : b.stop]))
        for same, a, b in runs(left, right)
    ]
    head, tail = old[:start], old[len(old) - end :]
    merged: list[tuple[bool, str, str]] = []
    for place, (same, before, after) in enumerate([(True, head, head), *found, (True, tail, tail)]):
        # A lone space or mark between two changes reads better as part of them.
        same = same and not (1 < place < len(found) and len(before) < 3 and not before.strip().isalnum())
        if merged and merged[-1][0] == same:
            merged[-1] = (same, merged[-1][1] + before, merged[-1][2] + after)
        elif before or after:
            merged.append((same, before, after))
    return merged


def _split(text: str) -> list[str]:
    reach = _LONGEST * 4
    return [*_WORD.findall(text[:reach]), *([text[reach:]] if len(text) > reach else [])]


def _shortened(op: Literal["same", "removed", "added"], text: str, head: int, tail: int) -> list[Words]:
    parts: list[Words] = [{"op": op, "text": text}]
    if len(text) > head + tail + 40:
        # Whole words, where a space is near.
        start = re.sub(r"(?<=\s)\S{1,20}\Z", "", text[:head])
        end = re.sub(r"\A\S{1,20}(?=\s)", "", text[len(text) - tail :])
        gap: Words = {"op": "skipped", "text": f"{len(text) - len(start) - len(end):,} characters", "of": op}
        parts = [{"op": op, "text": start}, gap, {"op": op, "text": end}]
    return [part for part in parts if part["text"]]
