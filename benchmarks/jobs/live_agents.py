"""A live chat turn on a long session, and the pages while many agents wait on their models."""

import threading
from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Row, fresh_venue, median_ms, memory_mb
from benchmarks.workload import SIZES, rounds
from tests.support.provider import OPERATIONS, Provider
from tests.support.server import Server, wait_for

WAITING = 100
CALL = {"toolCalls": [{"id": "c", "name": "test_echo", "arguments": {"x": 1}}]}


def run() -> Iterator[Row]:
    with Provider() as provider, fresh_venue(env=provider.env) as venue:
        yield from _waiting(venue, provider)
    with Provider() as provider, fresh_venue(env=provider.env) as venue:
        provider.answer = lambda body: CALL if len(provider.requests) % 2 else "Done."
        for size in SIZES:
            yield Row(
                "chat with one tool call, scripted model", size, _chat(venue, size, "v/test/ops/toolllm")
            )
            # This one includes the stub's own time to receive and parse the history, twice.
            over_http = _chat(venue, size, OPERATIONS["openai-chat"])
            yield Row("chat with one tool call, model over HTTP", size, over_http)
            provider.requests.clear()


def _chat(venue: Server, size: int, model: str) -> float:
    ref = venue.load(rounds(size))
    config = {"operation": "v/ops/llmagent/chat", "llmOperation": model, "tools": ["v/test/ops/echo"]}
    venue.run("agent/update", agentId=ref["agentId"], config={**config, "model": "gpt-5"})
    return median_ms(partial(venue.run, "agent/chat", **ref, message="Go on."))


def _waiting(venue: Server, provider: Provider) -> Iterator[Row]:
    url = venue.page_url(venue.load(rounds(SIZES[1])))
    page = partial(median_ms, lambda: venue.http.get(url).raise_for_status())
    yield Row("session page, no agent waiting", SIZES[1], page())
    released = threading.Event()
    provider.answer = lambda body: released.wait() and "Done."
    for _ in range(WAITING):
        name = venue.agent(llmOperation=OPERATIONS["openai-chat"], model="gpt-5")
        venue.invoke("agent/chat", wait=False, agentId=name, message="Take your time.")
    wait_for(lambda: len(provider.requests) == WAITING)
    yield Row(f"session page, {WAITING} agents waiting", SIZES[1], page())
    yield Row("server memory", f"{WAITING} agents waiting", memory_mb(venue.process.pid), "MB")
    released.set()
