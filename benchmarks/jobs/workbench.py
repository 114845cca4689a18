"""Forking a session, and the views of it, beside `agent/context` on the same session."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.measure import Row, fresh_venue, median_ms, once_ms
from benchmarks.workload import SIZES, rounds
from tests.support.server import Server

VIEWS: dict[str, dict[str, Any]] = {
    "agent/context": {},
    "session/outline": {},
    "session/prompt": {},
    "session/diff": {},
    "session/breakdown": {},
    "session/lint": {"provider": "anthropic"},
    "session/findings": {},
    "session/compaction": {"summary": "Done.", "keep": 4},
    "session/compare": {},
}
_TOOL = {"name": "lookup", "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}}}


def run(full: bool) -> Iterator[Row]:
    with fresh_venue() as venue:
        for size in SIZES:
            ref = venue.load({"messages": rounds(size), "tools": [{"type": "function", "function": _TOOL}]})
            middle = size // 8 * 4
            yield Row(
                "fork at the midpoint",
                size,
                median_ms(partial(_post, venue, "session/fork", {**ref, "at": middle}), 25),
            )
        edit = {"index": middle, "turn": {"role": "user", "content": "Something else."}}
        yield Row(
            "fork with an edit",
            size,
            median_ms(partial(_post, venue, "session/fork", {**ref, "edits": [edit]})),
        )
        small = venue.run("session/fork", **ref, at=8)
        for op, given in VIEWS.items():
            _post(venue, op, small | given)  # Imports what the view needs.
            # A new fork each time, so that nothing about it is in memory yet.
            view = partial(_post, venue, op, venue.run("session/fork", **ref, edits=[edit]) | given)
            yield Row(f"{op}, first", size, once_ms(view))
            yield Row(f"{op}, again", size, median_ms(view))
            yield Row(f"{op}, answer", size, view() / 1000, "KB")


def _post(venue: Server, op: str, body: Any) -> int:
    response = venue.post(f"/api/v1/ops/{op}", body, headers={"Content-Type": "application/json"})
    return len(response.raise_for_status().content)
