"""Health for a load balancer, and metrics in Prometheus's text format."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from itertools import accumulate
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse
from ninja import Router

from agents import __version__, config
from agents.api.http import caller_of, json_response
from agents.errors import Forbidden
from agents.runtime.authority import OWNER
from agents.store import vitals
from agents.store.threads import db

router = Router(tags=["Monitoring"])

Send = Callable[[Any], Awaitable[None]]

# A label takes only these values, so no path that a stranger makes up can add a series.
_DOORS = {"api": "api", "mcp": "mcp", "proxy": "proxy", "v1": "traces", "static": "static"}
_BUCKETS_S = (0.005, 0.025, 0.1, 0.25, 1, 5, 30, 120)

_responses: Counter[tuple[str, int]] = Counter()  # By door and status.
_timed: Counter[tuple[str, int]] = Counter()  # By door and bucket.
_seconds: dict[str, float] = {}


def counted(path: str, send: Send) -> Send:
    """An ASGI `send` that notes the response. The proxy's do not pass through Django."""
    door, began = _DOORS.get(path[1:].partition("/")[0], "pages"), time.perf_counter()

    def counting(message: Any) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            seconds = time.perf_counter() - began
            _responses[door, message["status"]] += 1
            _timed[door, bisect_left(_BUCKETS_S, seconds)] += 1
            _seconds[door] = _seconds.get(door, 0) + seconds
        return send(message)

    return counting


@router.get("/health", summary="Say whether this process can use its database")
async def health(request: HttpRequest) -> HttpResponse:
    """503 if the database cannot be reached, and 507 if its disk is full."""
    await db(vitals.check)
    return json_response({"status": "OK", "database": connection.vendor, "version": __version__})


@router.get("/metrics", summary="Read metrics in Prometheus's text format")
async def metrics(request: HttpRequest) -> HttpResponse:
    """For the operator, and users with `metrics = true` in venue.toml."""
    user = caller_of(request).user
    if user != OWNER.user and not config.settings().users.get(user, config.Grants()).metrics:
        raise Forbidden(
            f"The operator has not granted metrics: see metrics under [users.{user}] in venue.toml"
        )
    lines = [*await db(lambda: list(_of_database())), *_of_process(), ""]
    return HttpResponse("\n".join(lines), "text/plain; version=0.0.4; charset=utf-8")


def _of_database() -> Iterator[str]:
    yield from _heading("venue_agents", "gauge", "Agents, by status.")
    for status, agents in vitals.agents_by_status().items():
        yield f'venue_agents{{status="{status}"}} {agents}'
    for name, (meaning, value) in vitals.gauges().items():
        yield from _heading(f"venue_{name}", "gauge", meaning)
        yield f"venue_{name} {value}"


def _of_process() -> Iterator[str]:
    yield from _heading("process_cpu_seconds_total", "counter", "CPU time that this process has used.")
    yield f"process_cpu_seconds_total {time.process_time()}"
    yield from _heading("venue_responses_total", "counter", "This process's responses, by door and status.")
    for (door, status), responses in sorted(_responses.items()):
        yield f'venue_responses_total{{door="{door}",status="{status}"}} {responses}'
    yield from _heading("venue_response_seconds", "histogram", "Time until a response began, by door.")
    for door, seconds in sorted(_seconds.items()):
        within = list(accumulate(_timed[door, bucket] for bucket in range(len(_BUCKETS_S) + 1)))
        for bound, responses in zip((*_BUCKETS_S, "+Inf"), within, strict=True):
            yield f'venue_response_seconds_bucket{{door="{door}",le="{bound}"}} {responses}'
        yield f'venue_response_seconds_sum{{door="{door}"}} {seconds}'
        yield f'venue_response_seconds_count{{door="{door}"}} {within[-1]}'


def _heading(name: str, kind: str, meaning: str) -> tuple[str, str]:
    return f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"
