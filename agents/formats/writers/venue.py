"""Venue's own export, which loses nothing. It is written a turn at a time, whatever the session's size."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from agents import jsontext
from agents.formats.readers.venue import FORMAT, VERSION

# Records older than this many stay in the flat, without `items`: JSON parsers limit nesting.
NESTED_RECORDS = 300


def write(
    agent: dict[str, Any],
    session: dict[str, Any],
    records: Sequence[bytes],
    entries: Iterable[bytes | None],
    subagents: Iterable[tuple[dict[str, Any], Iterable[bytes]]] = (),
) -> Iterator[bytes]:
    """Entries are given as JSON, with None in the place of each of `records`."""
    yield jsontext.encode({"format": FORMAT, "version": VERSION, "agent": agent})[:-1] + b',"session":'
    yield from _session(session, records, entries)
    number = 0
    for number, (facts, own) in enumerate(subagents, 1):
        yield b',"subagents":[\n' if number == 1 else b",\n"
        yield from _session(facts, (), own)
    yield b"]}\n" if number else b"}\n"


def _session(
    facts: dict[str, Any], records: Sequence[bytes], entries: Iterable[bytes | None]
) -> Iterator[bytes]:
    """A record holds all that came before it, so the records open newest first, and close in time order."""
    yield jsontext.encode({**facts, "conversation": []}).removesuffix(b"]}")
    for record in reversed(records):
        yield record.removesuffix(b"}") + b',"items":['
    for index, entry in enumerate(entries):
        yield b"]}" if entry is None else (b",\n" if index else b"\n") + entry
    yield b"\n]}"
