"""A reply's calls and their results belong together: no cut may come between them."""

from collections.abc import Iterator

from agents.store.history import History

_REACH = 512  # How far from its call a result is looked for.


def around(history: History, cut: int) -> range | None:
    """The reply and results that a cut just before that index would split, if any."""
    last = cut - 1
    for index, (kind,) in enumerate(_kinds(history, cut), cut):
        if kind == "tool":
            last = index
        elif kind not in ("user", "system"):
            break
    if last < cut:
        return None
    start = max(cut - _REACH, 0)
    for index, (kind, calls) in reversed([*enumerate(history[start:cut].columns("kind", "calls"), start)]):
        if kind in ("assistant", "answer"):
            return range(index, last + 1) if calls else None
    return None


def _kinds(history: History, start: int) -> Iterator[tuple[str]]:
    """Nearly always the next few entries settle it."""
    yield from history[start : start + 8].columns("kind")
    yield from history[start + 8 : start + _REACH].columns("kind")
