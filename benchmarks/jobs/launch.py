"""Starting the server and the commands."""

import time
from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Row, fresh_venue, median_ms, memory_mb, once_ms


def run(full: bool) -> Iterator[Row]:
    with fresh_venue() as venue:
        launches = []
        for _ in range(3):
            venue.stop()
            launches.append(once_ms(venue.start))
        yield Row("launch to the first 200", "", sorted(launches)[1])
        time.sleep(2)
        yield Row("idle memory", "", memory_mb(venue.process.pid), "MB")
        for words in (["--version"], ["--help"], ["call", "agent/list"]):
            yield Row(f"venue {' '.join(words)}", "", median_ms(partial(venue.cli, *words, check=True), 3))
