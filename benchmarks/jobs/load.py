"""Many agents waiting on their model, while many pages are open and busy. Any error fails the run."""

import asyncio
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import httpx2

from agents.management.connections import allow_many_connections
from benchmarks.measure import Row, fresh_venue, median_ms, memory_mb, once_ms
from benchmarks.workload import rounds
from tests.support.provider import OPERATIONS, Provider
from tests.support.server import Server, wait_for

AGENTS, CLIENTS, SECONDS = 1_000, 50, 10
# A person's round: open the session, scroll back, look at two panels, and step, which writes a job.
CLICKS = ("", "turns/?before=500", "panels/context/", "panels/step/", "step/")


def run(full: bool) -> Iterator[Row]:
    allow_many_connections()
    released = threading.Event()
    with Provider(lambda body: released.wait() and "Done.") as model, fresh_venue(env=model.env) as venue:
        pages = [venue.page_url(venue.load(rounds(1_000, seed))) for seed in range(5)]
        try:
            with ThreadPoolExecutor(4) as pool:
                jobs = list(pool.map(lambda _: _ask(venue), range(AGENTS)))
            wait_for(lambda: len(model.requests) == AGENTS, 120)
            waiting = f"{AGENTS:,} waiting"
            yield Row("session page", waiting, median_ms(lambda: venue.http.get(pages[0]).raise_for_status()))
            for pause, how in ((1.0, "a click a second"), (0.0, "no pause")):
                times = asyncio.run(_browse(venue, pages, pause))
                job = f"{CLIENTS} clients, {how}"
                yield Row(f"{job}: throughput", waiting, len(times) / SECONDS, "requests/s")
                yield Row(f"{job}: median", waiting, statistics.median(times))
                yield Row(f"{job}: p99", waiting, statistics.quantiles(times, n=100)[-1])
            yield Row("server memory", waiting, memory_mb(venue.process.pid), "MB")
        finally:
            released.set()
        yield Row("every agent answers, once its model has", AGENTS, once_ms(lambda: _finish(venue, jobs)))
        assert "Traceback" not in venue.log.read_text(), venue.log.read_text()


def _ask(venue: Server) -> str:
    name = venue.agent(llmOperation=OPERATIONS["openai-chat"], model="gpt-5")
    return str(venue.invoke("agent/chat", wait=False, agentId=name, message="Take your time.")["id"])


def _finish(venue: Server, jobs: list[str]) -> None:
    for job in jobs:
        ended = wait_for(lambda job=job: _ended(venue, job), 120)
        assert ended == "COMPLETE", ended


def _ended(venue: Server, job: str) -> str | None:
    status = venue.get(f"/api/v1/jobs/{job}")["status"]
    return None if status in ("PENDING", "STARTED") else str(status)


async def _browse(venue: Server, pages: list[str], pause: float) -> list[float]:
    times: list[float] = []
    end = time.perf_counter() + SECONDS

    async def client(number: int) -> None:
        page = pages[number % len(pages)]
        async with (
            httpx2.AsyncClient(headers=venue.http.headers, timeout=60, trust_env=False, verify=False) as http,
            http.stream("GET", page + "events/") as events,
        ):
            events.raise_for_status()
            await asyncio.sleep(pause * number / CLIENTS)
            turn = number % len(CLICKS)
            for click in cycle(CLICKS[turn:] + CLICKS[:turn]):
                if (began := time.perf_counter()) > end:
                    return
                form = {"content": "Done."} if click == "step/" else None
                (await http.request("POST" if form else "GET", page + click, data=form)).raise_for_status()
                times.append((time.perf_counter() - began) * 1000)
                await asyncio.sleep(pause)

    await asyncio.gather(*map(client, range(CLIENTS)))
    return times
