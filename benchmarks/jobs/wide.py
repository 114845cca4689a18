"""Everything, on each shape and on a tenth of it, ranked by how many times its floor it takes.

The floor is an empty request, plus a bare server's time to send as many bytes. For a command it is
`venue --version`.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from statistics import median
from time import perf_counter

import httpx2

from benchmarks.measure import Row, fresh_venue, median_ms, memory_mb
from benchmarks.wide import cases
from benchmarks.wide.inputs import Place
from benchmarks.wide.shapes import SHAPES
from tests.support.provider import Provider, Raw

SHOWN = 12  # Of each shape, unless --full.
_ENOUGH_MS = 30

Timings = dict[str, tuple[float, int]]  # Milliseconds and bytes.


def run(full: bool) -> Iterator[Row]:
    assert not cases.unlisted(), f"Out of step with benchmarks/wide/inputs.py: {cases.unlisted()}"
    per_byte = _ms_per_byte()
    for fill, (unit, usual, largest) in SHAPES.items():
        size = largest if full else usual
        found: list[Timings] = []
        for each in (size // 10, size):
            with Provider() as provider, fresh_venue(env=provider.env) as venue:
                venue.http.timeout = httpx2.Timeout(3600)
                at = Place(venue, fill(venue, each))
                empty = median_ms(lambda: venue.get("/api/v1/status"), 25)
                # The smaller is only there to show growth, which is the same through either door.
                doors = ("REST", "MCP") if each == size else ("REST",)
                commands = cases.commands(at) if full or (each == size and unit == "sessions") else ()
                timed = chain(cases.operations(at, doors), cases.pages(at), commands)
                found.append({name: _timed(prepare) for name, prepare in timed})
                start = median_ms(lambda: venue.cli("--version"), 1)
                memory = memory_mb(venue.process.pid)
            yield Row(f"{unit}: server memory afterwards", each, memory, "MB")
        smaller, timings = found
        rows = []
        for name, (ms, sent) in timings.items():
            floor = (start if name.startswith("venue") else empty) + sent * per_byte
            growth = f", {ms / smaller[name][0]:.1f}x a tenth's" if name in smaller else ""
            rows.append(
                Row(f"  {name}", size, ms / floor, "x floor", f"{ms:,.1f} ms, {sent:,} bytes{growth}")
            )
        yield Row(f"  the median of {len(rows)}", size, median(row.value for row in rows), "x floor")
        yield from sorted(rows, key=lambda row: -row.value)[: None if full else SHOWN]


def _timed(prepare: Callable[[], cases.Send]) -> tuple[float, int]:
    """The better of two unless the first is quick, because the first may pay for an import."""
    runs: list[tuple[float, int]] = []
    while not runs or (len(runs) < 2 and runs[0][0] > _ENOUGH_MS):
        send = prepare()
        began = perf_counter()
        sent = send()
        runs.append(((perf_counter() - began) * 1000, sent))
    return min(runs)


def _ms_per_byte() -> float:
    body = bytes(10**7)
    with Provider(lambda _: Raw([body])) as bare, httpx2.Client(trust_env=False) as http:
        return median_ms(lambda: http.post(f"{bare.url}/v1/chat/completions", json={})) / len(body)
