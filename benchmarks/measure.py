"""Timing a job on a real server."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil

from tests.support.server import Server


@dataclass(frozen=True)
class Row:
    job: str
    size: str | int
    value: float
    unit: str = "ms"
    note: str = ""

    def __str__(self) -> str:
        size = f"{self.size:,}" if isinstance(self.size, int) else self.size
        return f"  {self.job:<52} {size:>18} {self.value:>12,.1f} {self.unit}  {self.note}".rstrip()


def once_ms(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def median_ms(job: Callable[[], object], repeats: int = 9) -> float:
    """After one run that is not counted."""
    job()
    return statistics.median(once_ms(job) for _ in range(repeats))


def memory_mb(pid: int) -> float:
    """Resident now, in the process and its children."""
    process = psutil.Process(pid)
    return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 2**20


@contextmanager
def fresh_venue(*flags: str, **options: Any) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as home, Server(home, *flags, **options) as venue:
        yield venue
