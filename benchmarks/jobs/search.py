"""The first page of hits over many turns, and deleting from their index."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.measure import Row, fresh_venue, median_ms, once_ms
from benchmarks.workload import rounds

TURNS = 5_000

_PLANTED = "Error: order ZX-4417 failed in 東京"


def run(full: bool) -> Iterator[Row]:
    count = 200 if full else 20
    oldest = rounds(TURNS)
    oldest[2]["content"] = _PLANTED
    words = oldest[6]["content"].split()
    queries: dict[str, dict[str, Any]] = {
        "a common word": {"query": max(words, key=len)},
        "one letter": {"query": "e"},
        "an id that occurs once": {"query": "zx-4417"},
        "two Chinese characters that occur once": {"query": "東京"},
        "text that is nowhere": {"query": "order 9001"},
        "a common word, in the oldest agent": {"query": max(words, key=len), "agentId": "agent-0"},
        "a rare phrase of common words": {"query": " ".join(words[:4])},
    }
    with fresh_venue() as venue:
        short = venue.load(rounds(100, seed=-1))
        spent = once_ms(partial(venue.load, oldest, "agent-0"))
        for seed in range(1, count):
            spent += once_ms(partial(venue.load, rounds(TURNS, seed), f"agent-{seed * 10 // count}"))
        size = count * TURNS
        yield Row("import, with the index", size, size / spent * 1000, "turns/s")
        for name, given in queries.items():
            yield Row(f"search: {name}", size, median_ms(partial(venue.run, "session/search", **given)))
        yield Row(
            "delete an old 100-turn session",
            size,
            once_ms(partial(venue.run, "agent/delete-session", **short)),
        )
