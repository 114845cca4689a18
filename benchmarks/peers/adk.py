"""ADK web on its default SQLite store, with a scripted model in its own process. Its fork is a rewind."""

import json
import shutil
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser

from benchmarks.measure import Row, median_ms, once_ms
from benchmarks.peers import shared
from benchmarks.peers.install import program
from benchmarks.workload import SIZES, rounds

NAME = "ADK web"
_SESSIONS = "/apps/bench/users/user/sessions"


def run(browser: Browser) -> Iterator[Row]:
    with ExitStack() as stack:
        argv = [program("adk"), "web", "--port", "{port}", "--no-reload", "--log_level", "error", "apps"]
        adk = yield from shared.serve(stack, argv, "/list-apps", {}, _prepare)
        for size in SIZES:
            messages, count = rounds(size), shared.repeats(size)
            events = [_event(index, message) for index, message in enumerate(messages)]
            session, *spares = (
                adk.post(_SESSIONS, {"events": events}).json()["id"] for _ in range(count + 1)
            )
            url = f"{adk.url}/dev-ui/?app=bench&userId=user&session={session}"
            yield Row(shared.OPEN, size, shared.open_ms(browser, url, messages[-1]["content"]))
            yield Row(shared.STEP, size, median_ms(partial(_run, adk, session, "step", 2), count))
            yield Row(shared.CHAT, size, median_ms(partial(_run, adk, session, "chat", 3), count))
            to = {"rewindBeforeInvocationId": f"i{size // 8}"}
            rewinds = [once_ms(partial(adk.post, f"{_SESSIONS}/{spare}/rewind", to)) for spare in spares]
            yield Row(shared.FORK, size, statistics.median(rewinds))


def _prepare(home: Path) -> None:
    shutil.copytree(shared.APPS / "adk", home / "apps")
    (home / ".adk").mkdir()
    (home / ".adk" / "config.json").write_text('{"telemetry": false}')


def _run(adk: shared.Running, session: str, text: str, expected_events: int) -> None:
    message = {"role": "user", "parts": [{"text": text}]}
    asked = {"appName": "bench", "userId": "user", "sessionId": session, "newMessage": message}
    assert len(adk.post("/run", asked).json()) == expected_events


def _event(index: int, message: dict[str, Any]) -> dict[str, Any]:
    part: dict[str, Any] = {"text": message.get("content")}
    for call in message.get("tool_calls", ()):
        arguments = json.loads(call["function"]["arguments"])
        part = {"functionCall": {"id": call["id"], "name": "lookup", "args": arguments}}
    if message["role"] == "tool":
        response = {"result": message["content"]}
        part = {"functionResponse": {"id": message["tool_call_id"], "name": "lookup", "response": response}}
    return {
        "invocationId": f"i{index // 4}",
        "author": "user" if message["role"] == "user" else "bench",
        "content": {"role": "model" if message["role"] == "assistant" else "user", "parts": [part]},
    }
