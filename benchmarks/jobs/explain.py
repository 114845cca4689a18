"""Explaining a behaviour whose cause was planted in a seeded stub model: 90% with it, 10% without."""

import statistics
from collections.abc import Iterator

from benchmarks.measure import Row
from tests.support.planted import KINDS, explained

# The search was developed, and is tested, on seeds below 1,000.
SEEDS = {64: range(100_000, 101_000), 512: range(200_000, 200_300)}


def run(full: bool) -> Iterator[Row]:
    for parts, every in SEEDS.items():
        seeds = every if full else every[: len(every) // 50]
        size = f"{parts} parts, {len(seeds)} runs"
        for kind in (kind for kind, (planted, _) in KINDS.items() if planted):
            runs = explained(kind, parts, seeds)
            first = [bool(run.named) and run.named[0] in run.planted for run in runs]
            yield Row(f"{kind}: a right one is named first", size, _percent(first), "%")
            exact = [set(run.named) == run.planted for run in runs]
            yield Row(f"{kind}: all are named, and no other", size, _percent(exact), "%")
            yield Row(f"{kind}: median", size, statistics.median(run.calls for run in runs), "model calls")
        for rate in (0.9, 0.5, 0.1):
            runs = explained("no cause", parts, seeds, rates=(rate, rate))
            named = [bool(run.named) for run in runs]
            yield Row(f"no cause, always {rate:.0%}: one is reported", size, _percent(named), "%")


def _percent(outcomes: list[bool]) -> float:
    return 100 * statistics.mean(outcomes)
