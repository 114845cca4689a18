"""Phoenix on SQLite. It opens a session on its oldest turn, so that is the turn waited for."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from playwright.sync_api import Browser

from benchmarks import spans
from benchmarks.measure import Row, once_ms
from benchmarks.peers import shared
from benchmarks.peers.install import program
from benchmarks.workload import SIZES, rounds

NAME = "Phoenix"
_ENV = {
    "PHOENIX_HOST": "127.0.0.1",
    "PHOENIX_PORT": "{port}",
    "PHOENIX_WORKING_DIR": "{home}",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
}


def run(browser: Browser) -> Iterator[Row]:
    with ExitStack() as stack:
        phoenix = yield from shared.serve(stack, [program("phoenix"), "serve"], "/healthz", _ENV, str)
        _send(phoenix, "warm", spans.batches(rounds(4), "warm"), 4)
        messages, empty = rounds(shared.SPANS), shared.disk_mb(phoenix.home / "phoenix.db")
        intake = partial(_send, phoenix, "intake", spans.batches(messages, "intake"), shared.SPANS)
        yield Row(shared.INTAKE, shared.SPANS, once_ms(intake))
        yield Row(shared.DISK, shared.SPANS, shared.disk_mb(phoenix.home / "phoenix.db") - empty, "MB")
        yield shared.search_row(partial(_search, phoenix), messages)
        for size in SIZES:
            name, messages = f"s{size}", rounds(size)
            _send(phoenix, name, spans.batches(messages, name), size)
            session = phoenix.http.get(f"/v1/projects/{name}/sessions").json()["data"][0]
            url = f"{phoenix.url}/projects/{session['project_id']}/sessions/{session['id']}"
            yield Row(shared.OPEN, size, shared.open_ms(browser, url, messages[3]["content"]))


def _project(phoenix: shared.Running, name: str, fields: str) -> Any:
    query = f'{{ getProjectByName(name: "{name}") {{ {fields} }} }}'
    return phoenix.post("/graphql", {"query": query}).json()["data"]["getProjectByName"]


def _send(phoenix: shared.Running, name: str, batches: list[bytes], count: int) -> None:
    """It answers before it has stored them, so wait until it counts them all."""
    for batch in batches:
        phoenix.http.post("/v1/traces", content=batch, headers=spans.PROTOBUF).raise_for_status()
    while (_project(phoenix, name, "recordCount") or {}).get("recordCount") != count:
        time.sleep(0.2)


def _search(phoenix: shared.Running, phrase: str) -> list[Any]:
    fields = (
        f"spans(first: 20, filterCondition: \"'{phrase}' in output.value\") {{ edges {{ node {{ id }} }} }}"
    )
    return _project(phoenix, "intake", fields)["spans"]["edges"]
