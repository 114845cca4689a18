"""Collects a file's spans or runs by conversation, holding only those whose conversation is still open."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from agents.formats.source import Source

_Item = TypeVar("_Item")


def gathered(
    source: Source,
    items_in: Callable[[Any], list[_Item] | None],
    trace_of: Callable[[_Item], str],
    ties_of: Callable[[_Item], list[str]],
) -> Iterator[list[_Item]]:
    """Groups of traces that share a tie. `items_in` gives None for a record of another kind."""
    # Hashes keep these small. A collision would only have two conversations read together.
    links: dict[int, int] = {}
    ends: dict[int, int] = {}  # By group: its last line.
    for record in source.preview():
        for item in items_in(record) or ():
            group = _root(links, hash(trace_of(item)))
            for tie in ties_of(item):
                earlier = _root(links, links.setdefault(hash((tie,)), group))
                if earlier != group:
                    ends.pop(group, None)
                    links[group], group = earlier, earlier
            ends[group] = source.line

    held: dict[int, list[_Item]] = defaultdict(list)
    for record in source.records():
        items = items_in(record)
        if items is None:
            source.set_aside("it is not part of a trace")
            continue
        groups = [_root(links, hash(trace_of(item))) for item in items]
        for group, item in zip(groups, items, strict=True):
            held[group].append(item)
        yield from (held.pop(group) for group in dict.fromkeys(groups) if ends.get(group) == source.line)
    yield from held.values()


def _root(links: dict[int, int], name: int) -> int:
    while (parent := links.get(name, name)) != name:
        links[name] = links.get(parent, parent)
        name = parent
    return name
