"""Running saved checks that need no model and no command."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Row, fresh_venue, median_ms
from benchmarks.workload import rounds
from tests.support.server import cli, environment

FURTHER = 100


def run(full: bool) -> Iterator[Row]:
    with fresh_venue() as venue:
        refs = {turns: venue.load(rounds(turns)) for turns in (12, 100)}
        saved = {
            turns: venue.run("session/save-check", **ref, at=turns - 3, agentFile="agent.json")
            for turns, ref in refs.items()
        }
    for turns, files in saved.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "agent.json").write_text(files["agent"]["text"])
            for number in range(FURTHER + 1):
                (folder / f"{number}.check.yaml").write_text(files["check"]["text"])
            one = median_ms(partial(_verify, folder, "0.check.yaml"), repeats=3)
            every = median_ms(partial(_verify, folder, "."), repeats=3)
        yield Row("venue verify, one check", f"{turns} turns", one)
        yield Row("each further check", f"{turns} turns", (every - one) / FURTHER)


def _verify(folder: Path, path: str) -> None:
    cli(environment(folder / "home"), "verify", path, cwd=folder, check=True)
