"""The recording proxy: the latency that it adds, many streams at once, and what a conversation stores."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from agents.formats.wire import CODECS
from benchmarks.measure import Row, fresh_venue, median_ms, memory_mb
from benchmarks.peers.shared import added_latency
from benchmarks.peers.upstream import upstream
from benchmarks.workload import rounds
from tests.support.programs import Program
from tests.support.provider import Provider, Raw
from tests.support.server import Server, wait_for

STREAMS, CALLS = 200, 1_000


def run(full: bool) -> Iterator[Row]:
    with upstream() as model, fresh_venue(env={"OPENAI_BASE_URL": model}) as venue:
        yield from added_latency(model, Program(venue).env["OPENAI_BASE_URL"])
    for job in (_streams, _conversation):
        with Provider() as provider, fresh_venue(env=provider.env) as venue:
            yield from job(venue, provider)


def _streams(venue: Server, provider: Provider) -> Iterator[Row]:
    program, ending = Program(venue), threading.Event()
    first, *rest = CODECS["openai-chat"].write_stream({"content": "ok"}, "stub")

    def chunks() -> Iterator[bytes]:
        yield first
        ending.wait()
        yield from rest

    provider.answer = lambda body: Raw(chunks())
    with ThreadPoolExecutor(STREAMS) as pool:
        asked = [pool.submit(program.post, rounds(100, n)[:-1], 300, stream=True) for n in range(STREAMS)]
        try:
            wait_for(lambda: len(provider.requests) == STREAMS, 120)
            program.stored()
            yield Row("memory with streams open, 100 turns each", STREAMS, memory_mb(venue.process.pid), "MB")
        finally:
            ending.set()
        assert all(each.result().content.endswith(b"[DONE]\n\n") for each in asked)
    assert program.sessions() == STREAMS


def _conversation(venue: Server, provider: Provider) -> Iterator[Row]:
    program, messages, empty = Program(venue), rounds(2 * CALLS), _stored_bytes(venue)
    for reply in range(1, len(messages), 2):
        answer = json.dumps(
            {"id": f"chatcmpl-{reply:029}", "choices": [{"message": messages[reply]}]} | _USAGE
        )
        provider.answer = lambda body, answer=answer: Raw([answer.encode()], content_type="application/json")
        provider.requests.clear()
        program.post(messages[:reply]).raise_for_status()
    ref, final = program.latest()[0], provider.requests[-1].data
    yield Row(
        "disk over the final request's size, search aside",
        CALLS,
        (_stored_bytes(venue) - empty) / len(final),
        "x",
    )
    reopen = partial(venue.run, "session/request", **ref)
    assert reopen(index=2 * CALLS - 1)["body"].encode() == final
    yield Row("reopen the request before the last", CALLS, median_ms(partial(reopen, index=2 * CALLS - 3)))


_USAGE = {"model": "gpt-4.1-mini", "usage": {"prompt_tokens": 123456, "completion_tokens": 123}}


def _stored_bytes(venue: Server) -> int:
    """Whole pages, of every table and index but the search index and the events that last a minute."""
    with closing(sqlite3.connect(venue.home / "venue.sqlite3")) as database:
        kept = "SELECT sum(pgsize) FROM dbstat WHERE name NOT LIKE 'search%' AND name != 'agents_event'"
        return int(database.execute(kept).fetchone()[0])
