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
    links: dict[str, str] = {}
    last_lines: dict[str, int] = {}
    for record in source.preview():
        for item in items_in(record) or ():
            last_lines[trace_of(item)] = source.line
            for tie in ties_of(item):
                links[_root(links, trace_of(item))] = _root(links, f"tie {tie}")
    ends: dict[str, int] = defaultdict(int)
    for trace, line in last_lines.items():
        group = _root(links, trace)
        ends[group] = max(ends[group], line)

    held: dict[str, list[_Item]] = defaultdict(list)
    for record in source.records():
        items = items_in(record)
        if items is None:
            source.set_aside("it is not part of a trace")
            continue
        groups = [_root(links, trace_of(item)) for item in items]
        for group, item in zip(groups, items, strict=True):
            held[group].append(item)
        yield from (held.pop(group) for group in dict.fromkeys(groups) if ends[group] == source.line)
    yield from held.values()


def _root(links: dict[str, str], name: str) -> str:
    while (parent := links.get(name, name)) != name:
        links[name] = links.get(parent, parent)
        name = parent
    return name
