"""Venue on SQLite, with every write synced. Its chat turn calls a model over HTTP; ADK's does not."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from playwright.sync_api import Browser

from benchmarks import spans
from benchmarks.jobs.main_job import REPLY
from benchmarks.measure import Row, median_ms, once_ms
from benchmarks.peers import shared
from benchmarks.peers.upstream import ASKS_FOR_A_CALL, upstream
from benchmarks.workload import SIZES, rounds
from tests.support.server import VENUE, wait_for

NAME = "Venue"
_CONFIG = {"tools": ["v/test/ops/echo"], "llmOperation": "v/ops/langchain/openai", "model": "stub"}


def run(browser: Browser) -> Iterator[Row]:
    with ExitStack() as stack:
        model = stack.enter_context(upstream())
        env = {"VENUE_HOME": "{home}", "OPENAI_BASE_URL": model}
        argv = [VENUE, "serve", "--port", "{port}", "--no-auth"]
        venue = yield from shared.serve(stack, argv, "/api/v1/status", env, str)
        yield from _traces(venue)
        for size in SIZES:
            yield from _session(browser, venue, size)
        proxy = _op(venue, "proxy/connect", agentId="recorded")["env"]["OPENAI_BASE_URL"]
        yield from shared.added_latency(model, proxy)


def _op(venue: shared.Running, name: str, **given: Any) -> Any:
    return venue.post(f"/api/v1/ops/{name}", given).json()


def _traces(venue: shared.Running) -> Iterator[Row]:
    def send(agent: str, batches: list[bytes], turns: int) -> None:
        """Spans are saved before the answer and read after it, so the wait is for the whole session."""
        for batch in batches:
            venue.http.post("/v1/traces", content=batch, headers=spans.PROTOBUF).raise_for_status()
        asked = {"agentId": agent, "limit": 1}
        wait_for(lambda: venue.http.post("/api/v1/ops/agent/history", json=asked).json().get("size") == turns)

    send("warm", spans.batches(rounds(4), "warm"), 4)
    messages, empty = rounds(shared.SPANS), shared.disk_mb(venue.home / "venue.sqlite3")
    intake = partial(send, "intake", spans.batches(messages, "intake"), len(messages))
    yield Row(shared.INTAKE, shared.SPANS, once_ms(intake))
    yield Row(shared.DISK, shared.SPANS, shared.disk_mb(venue.home / "venue.sqlite3") - empty, "MB")
    yield shared.search_row(lambda phrase: _op(venue, "session/search", query=phrase)["hits"], messages)


def _session(browser: Browser, venue: shared.Running, size: int) -> Iterator[Row]:
    messages, count = rounds(size), shared.repeats(size)
    (made,) = venue.post(f"/api/v1/import?agent=s{size}", {"messages": messages}).json()["sessions"]
    ref = {"agentId": made["agentId"], "sessionId": made["sessionId"]}
    _op(venue, "agent/update", agentId=ref["agentId"], config=_CONFIG)
    url = venue.url + "/agents/{agentId}/sessions/{sessionId}/".format(**ref)
    yield Row(shared.OPEN, size, shared.open_ms(browser, url, messages[-1]["content"]))
    jobs = {
        shared.STEP: ("agent/step", {"assistant": REPLY}),
        shared.FORK: ("session/fork", {"at": size // 8 * 4}),
        shared.CHAT: ("agent/chat", {"message": ASKS_FOR_A_CALL}),
    }
    for job, (name, given) in jobs.items():
        yield Row(job, size, median_ms(partial(venue.post, f"/api/v1/ops/{name}", ref | given), count))
    assert _op(venue, "agent/history", **ref)["size"] == size + 4 * (count + 1)
