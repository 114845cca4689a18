"""The jobs, and the ways of timing them that every tool gets alike."""

import os
import secrets
import signal
import socket
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from playwright.sync_api import Browser

from agents import jsontext
from benchmarks.measure import Row, median_ms, memory_mb, once_ms
from benchmarks.workload import SIZES, rounds

OPEN = "Open a session in Chromium"
STEP = "Step a reply with one tool"
CHAT = "Chat turn with one tool call"
FORK = "Fork at the midpoint"
PROXY = "Latency added to a model call"
INTAKE = "Take in OTLP spans"
DISK = "Disk for those spans"
SEARCH = "Search those spans"
LAUNCH = "Launch to the first 200"
IDLE = "Idle memory"
JOBS = (OPEN, STEP, CHAT, FORK, PROXY, INTAKE, DISK, SEARCH, LAUNCH, IDLE)

SPANS = 2_000
KEY = f"sk-{secrets.token_hex(32)}"
APPS = Path(__file__).with_name("apps")
JSON = {"Content-Type": "application/json"}


@dataclass(frozen=True)
class Running:
    http: httpx2.Client
    url: str
    home: Path

    def post(self, path: str, body: Any) -> httpx2.Response:
        response = self.http.post(path, content=jsontext.encode(body), headers=JSON)
        assert response.is_success, response.text
        return response


def serve(
    stack: ExitStack, argv: list[str], ready: str, env: dict[str, str], prepare: Callable[[Path], object]
) -> Generator[Row, None, Running]:
    """Start a tool in a scratch home, and leave it running. `{port}` and `{home}` are filled in."""
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    prepare(home)
    launches = []
    for _ in range(4):
        with _process(argv, ready, env, home) as (_, _, ms):
            launches.append(ms)
    running, pid, _ = stack.enter_context(_process(argv, ready, env, home))
    yield Row(LAUNCH, "", statistics.median(launches[1:]))  # The first one made the database.
    time.sleep(5)
    yield Row(IDLE, "", memory_mb(pid), "MB")
    return running


@contextmanager
def _process(argv: list[str], ready: str, env: dict[str, str], home: Path) -> Iterator[Any]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    filled = {key: value.format(port=port, home=home) for key, value in env.items()}
    url, log = f"http://127.0.0.1:{port}", home / "output.txt"
    with httpx2.Client(base_url=url, timeout=600, trust_env=False) as http, log.open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [word.format(port=port, home=home) for word in argv],
            env={"PATH": os.environ["PATH"], "HOME": str(home), **filled},
            cwd=home,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while not _answers(http, ready):
                assert process.poll() is None, log.read_text()
                time.sleep(0.01)
            yield Running(http, url, home), process.pid, (time.perf_counter() - start) * 1000
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _answers(http: httpx2.Client, path: str) -> bool:
    with suppress(httpx2.TransportError):
        return http.get(path).status_code == 200
    return False


def repeats(size: int) -> int:
    return 3 if size == SIZES[-1] else 9


def open_ms(browser: Browser, url: str, text: str) -> float:
    """Until `text` shows, in a new tab. The browser's cache is warm, as it is for a daily user."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(600_000)

        def load() -> float:
            with context.new_page() as page:
                shown = f"document.body?.textContent.includes({jsontext.dumps(text[:40].strip())})"
                return once_ms(lambda: (page.goto(url, wait_until="commit"), _until(page, shown)))

        first = load()
        return first if first > 20_000 else statistics.median(load() for _ in range(3))


def _until(page: Any, condition: str) -> None:
    while not page.evaluate(condition):
        time.sleep(0.01)


def added_latency(direct: str, through: str) -> Iterator[Row]:
    """For a growing conversation: each call carries the whole history, and one more exchange."""
    with httpx2.Client(
        timeout=600, trust_env=False, headers={**JSON, "Authorization": f"Bearer {KEY}"}
    ) as http:
        for size in SIZES:
            messages, times = rounds(size, seed=size), []
            for number in range(12):
                messages.append({"role": "user", "content": f"Question {number}"})
                body = jsontext.encode({"model": "stub", "messages": messages})
                times.append(_call_ms(http, through, body) - _call_ms(http, direct, body))
                messages.append({"role": "assistant", "content": "ok"})
            yield Row(PROXY, size, statistics.median(times[1:]))


def _call_ms(http: httpx2.Client, base: str, body: bytes) -> float:
    time.sleep(len(body) / 15e6)  # No model answers at once, so work left over from a call can finish.
    return once_ms(lambda: http.post(f"{base}/chat/completions", content=body).raise_for_status())


def search_row(search: Callable[[str], list[Any]], messages: list[dict[str, Any]]) -> Row:
    phrase = messages[len(messages) // 8 * 4 + 2]["content"][100:130].strip()
    assert search(phrase), "the search found nothing"
    return Row(SEARCH, SPANS, median_ms(lambda: search(phrase)))


def disk_mb(database: Path) -> float:
    """What the pages in use come to, wherever the write-ahead log has got to."""
    with sqlite3.connect(database) as connection:
        pages, free, size = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size / 2**20
