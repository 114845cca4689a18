"""A live chat turn on a long session."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Row, fresh_venue, median_ms
from benchmarks.workload import SIZES, rounds
from tests.support.provider import OPERATIONS, Provider
from tests.support.server import Server

CALL = {"toolCalls": [{"id": "c", "name": "test_echo", "arguments": {"x": 1}}]}


def run(full: bool) -> Iterator[Row]:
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
