"""Importing logs and taking in traces. Each figure includes the search index."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import spans
from benchmarks.measure import Row, fresh_venue, once_ms
from benchmarks.workload import rounds
from tests.support.server import VENUE, Server, wait_for

SPANS = 2_000


def run(full: bool) -> Iterator[Row]:
    for megabytes in (5, 50, 500) if full else (3, 30):
        yield from _command("a Claude Code log", f"{megabytes} MB", _claude_code(megabytes))
    count = 10_000 if full else 3_000
    short = ({"messages": rounds(4, seed)} for seed in range(count))
    yield from _command("four-turn sessions", count, short)
    with fresh_venue() as venue:
        yield from _route(venue)
    with fresh_venue() as venue:
        yield from _traces(venue)


def _claude_code(megabytes: int) -> Iterator[dict[str, Any]]:
    """The workload's rounds, at about a kilobyte a line."""
    messages = (message for seed in range(megabytes) for message in rounds(1100, seed))
    for number, message in enumerate(messages):
        role, call = "assistant" if message["role"] == "assistant" else "user", f"t{number // 4}"
        block: dict[str, Any] = {"type": "text", "text": message.get("content")}
        if "tool_calls" in message:
            block = {"type": "tool_use", "id": call, "name": "lookup", "input": {"n": number}}
        elif message["role"] == "tool":
            block = {"type": "tool_result", "tool_use_id": call, "content": message["content"]}
        said: dict[str, Any] = {"role": role, "content": [block]}
        if role == "assistant":
            said |= {"id": f"m{number}", "model": "m", "usage": {"input_tokens": 900, "output_tokens": 90}}
        chain = {"uuid": f"{number:036}", "parentUuid": f"{number - 1:036}" if number else None}
        yield {
            "type": role,
            "sessionId": "log",
            "timestamp": "2026-01-01T00:00:00Z",
            **chain,
            "message": said,
        }


def _command(what: str, size: str | int, records: Iterable[Any]) -> Iterator[Row]:
    """The whole command, from its start to its exit."""
    with fresh_venue() as venue:
        path = venue.home / "log.jsonl"
        with path.open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        seconds, turns, memory = _import(venue, path)
        yield Row(f"import {what}", size, turns / seconds, "turns/s")
        yield Row("  its peak memory", size, memory, "MB")
        yield Row("  again, with nothing new", size, turns / _import(venue, path)[0], "turns/s")


def _import(venue: Server, path: Path) -> tuple[float, int, float]:
    began = time.perf_counter()
    with subprocess.Popen(
        [VENUE, "import", "--json", path], env=venue.env, stdout=subprocess.PIPE
    ) as command:
        assert command.stdout
        printed = command.stdout.read()
        peak = os.wait4(command.pid, 0)[2].ru_maxrss
    turns = sum(session["turns"] for session in json.loads(printed)["sessions"])
    return time.perf_counter() - began, turns, peak / (2**20 if sys.platform == "darwin" else 2**10)


def _route(venue: Server) -> Iterator[Row]:
    ref = venue.load(rounds(100))
    page = partial(venue.http.get, venue.page_url(ref))
    page().raise_for_status()
    for size in (100, 10_000):
        body = json.dumps(rounds(size, seed=size)).encode()
        yield Row("import over REST", size, size / once_ms(partial(venue.load, body)) * 1000, "turns/s")

    log = "".join(json.dumps(record) + "\n" for record in _claude_code(10)).encode()
    pages, steps = [], []
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(venue.load, log)
        while not importing.done():
            pages.append(once_ms(lambda: page().raise_for_status()))
            steps.append(once_ms(lambda: venue.run("agent/step", **ref, assistant="Done.")))
            time.sleep(0.1)
        importing.result()
    yield Row("slowest session page during an import", "10 MB", max(pages))
    yield Row("slowest step during an import", "10 MB", max(steps))


def _traces(venue: Server) -> Iterator[Row]:
    def take_in(agent: str, bodies: list[bytes], is_whole: Any) -> None:
        for body in bodies:
            venue.post("/v1/traces", body, headers=spans.PROTOBUF).raise_for_status()
        wait_for(lambda: is_whole(agent))

    def has_turns(count: int) -> Any:
        return lambda agent: venue.run("agent/history", agentId=agent, limit=1).get("size") == count

    def has_sessions(agent: str) -> bool:
        return bool(venue.run("agent/sessions", agentId=agent, offset=SPANS // 4 - 1)["sessions"])

    take_in("warm", spans.batches(rounds(4), "warm"), has_turns(4))
    jobs = {
        "one conversation": ("one", spans.batches(rounds(SPANS), "one"), has_turns(SPANS)),
        "a session for each trace": ("many", spans.batches(rounds(SPANS), "many", tied=False), has_sessions),
    }
    for what, job in jobs.items():
        yield Row(
            f"OTLP until readable, {what}", SPANS, SPANS / once_ms(partial(take_in, *job)) * 1000, "spans/s"
        )
