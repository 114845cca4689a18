"""`langgraph dev`, which keeps threads in memory. Studio's page is hosted elsewhere, so it is not timed."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from playwright.sync_api import Browser

from benchmarks.measure import Row, median_ms
from benchmarks.peers import shared
from benchmarks.peers.install import program
from benchmarks.workload import SIZES, rounds

NAME = "LangGraph"
_QUIET = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1"}


def run(browser: Browser) -> Iterator[Row]:
    with ExitStack() as stack:
        argv = [program("langgraph"), "dev", "--port", "{port}", "--no-browser", "--no-reload"]
        prepare = partial(shutil.copytree, shared.APPS / "langgraph", dirs_exist_ok=True)
        server = yield from shared.serve(stack, argv, "/ok", _QUIET, prepare)
        for size in SIZES:
            messages, half = [{"content": "", **message} for message in rounds(size)], size // 8 * 4
            thread = server.post("/threads", {"metadata": {"graph_id": "bench"}}).json()["thread_id"]
            midpoint = _update(server, thread, messages[:half])["checkpoint"]
            _update(server, thread, messages[half:])
            yield Row(shared.STEP, size, median_ms(partial(_step, server, thread), shared.repeats(size)))
            fork = partial(_update, server, thread, [], checkpoint=midpoint)
            yield Row(shared.FORK, size, median_ms(fork, shared.repeats(size)))


def _update(server: shared.Running, thread: str, messages: list[Any], **more: Any) -> Any:
    change = {"values": {"messages": messages}, "as_node": "model", **more}
    return server.post(f"/threads/{thread}/state", change).json()


def _step(server: shared.Running, thread: str) -> None:
    call = {"id": uuid.uuid4().hex, "name": "echo", "args": {"x": 1}}
    _update(server, thread, [{"type": "ai", "content": "", "tool_calls": [call]}])
    state = server.post(
        f"/threads/{thread}/runs/wait", {"assistant_id": "bench", "interrupt_after": ["tools"]}
    )
    assert state.content.count(call["id"].encode()) >= 2, "the call has no result"
