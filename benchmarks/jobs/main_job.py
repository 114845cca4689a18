"""Opening a session, stepping it and compacting it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.measure import Row, fresh_venue, median_ms, memory_mb, once_ms
from benchmarks.workload import SIZES, rounds
from tests.support.server import Server

REPLY = {"toolCalls": [{"name": "test_echo", "arguments": {"x": 1}}]}


def run(full: bool) -> Iterator[Row]:
    with fresh_venue() as venue:
        for size in SIZES:
            yield from _time(venue, size)
        yield Row("server memory afterwards", SIZES[-1], memory_mb(venue.process.pid), "MB")


def _time(venue: Server, size: int) -> Iterator[Row]:
    ref = venue.load(rounds(size))
    venue.run("agent/update", agentId=ref["agentId"], config={"tools": ["v/test/ops/echo"]})
    step = partial(_post, venue, "/api/v1/ops/agent/step", {**ref, "assistant": REPLY})
    params = {"name": "agent_step", "arguments": {**ref, "assistant": REPLY}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}

    yield Row("first step over REST", size, once_ms(step))
    yield Row("step over REST", size, median_ms(step))
    yield Row("step over MCP", size, median_ms(partial(_post, venue, "/mcp", message)))
    page = partial(venue.http.get, venue.page_url(ref))
    yield Row("session page", size, median_ms(lambda: page().raise_for_status()))
    yield Row("compact", size, once_ms(lambda: venue.run("agent/compact-session", **ref, summary="Done.")))


def _post(venue: Server, path: str, body: Any) -> None:
    venue.post(path, body, headers={"Content-Type": "application/json"}).raise_for_status()
