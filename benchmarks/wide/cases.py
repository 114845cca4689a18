"""From the tables of inputs to requests, through each door."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import django

from benchmarks.wide.inputs import COMMANDS, FORMS, OPERATIONS, PAGES, Place

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venue.settings")
django.setup()

from django.core.management import get_commands  # noqa: E402 (these need Django to be set up)

from agents.runtime import registry  # noqa: E402
from agents.web import urls  # noqa: E402, F401 (it declares the pages)
from agents.web.kit import routes  # noqa: E402

Send = Callable[[], int]  # Returns the size of the answer.
Case = tuple[str, Callable[[], Send]]  # Its name, and what prepares one run of it.


def unlisted() -> set[str]:
    operations = {path.removeprefix("v/ops/") for path in registry.OPERATIONS}
    commands = {name for name, app in get_commands().items() if app == "agents"}
    return (operations ^ OPERATIONS.keys()) | (commands ^ COMMANDS.keys())


def operations(at: Place, doors: tuple[str, ...] = ("REST", "MCP")) -> Iterator[Case]:
    for name, given in OPERATIONS.items():
        for door in doors if given is not None else ():
            yield f"{door} {name}", partial(_operation, at, name, door)


def pages(at: Place) -> Iterator[Case]:
    usual = at.ref | {"index": at.last, "job_id": at.step, "query": ""}
    for pattern in (pattern for pattern, views in routes._views.items() if "GET" in views):
        needs = next((needs for part, needs in PAGES.items() if part in pattern), lambda at: [{}])
        template = re.sub(r"<(?:int:)?(\w+)>", r"{\1}", re.sub("<(agent|session)>", r"<\1Id>", pattern))
        for given in needs(at) if needs else ():
            name = _short(pattern).replace("<name>", given.get("name", ""))
            yield f"GET /{name}", partial(_page, at, "GET", (template + "{query}").format(**usual | given))
    session = "agents/{agentId}/sessions/{sessionId}/".format(**usual)
    for end, form in FORMS.items():
        yield f"POST /session/{end}", partial(_page, at, "POST", session + end, form)


def commands(at: Place) -> Iterator[Case]:
    def prepare(name: str, arguments: Callable[[Place], list[str]]) -> Send:
        run = partial(at.venue.cli, name, *arguments(at), check=True)
        return lambda: len(run().stdout)

    return ((f"venue {name}", partial(prepare, name, given)) for name, given in COMMANDS.items() if given)


def _operation(at: Place, name: str, door: str) -> Send:
    op = registry.lookup(name if name.startswith("v/") else f"v/ops/{name}")
    listed: Any = OPERATIONS[name]
    given = {key: value for key, value in at.ref.items() if key in op.input_schema.get("properties", ())}
    given |= listed(at) if callable(listed) else listed
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    path, body = {
        "REST": ("/api/v1/run", {"operation": op.path, "input": given}),
        "MCP": ("/mcp", call | {"params": {"name": op.tool_name, "arguments": given}}),
    }[door]

    def send() -> int:
        response = at.venue.post(path, body, headers={"Content-Type": "application/json"}, timeout=600)
        failed = not response.is_success or b'"isError":true}}' in response.content[-20:]
        # The largest shapes are past the limit of an export in a reply, so its refusal is what is timed.
        fails = name == "v/test/ops/error" or b"This export is over" in response.content[:200]
        assert failed == fails, response.text[:300]
        return len(response.content)

    return send


def _page(at: Place, method: str, url: str, form: dict[str, str] | None = None) -> Send:
    def send() -> int:
        response = at.venue.http.request(method, f"/{url}", data=form, follow_redirects=True, timeout=600)
        assert response.is_success, f"{response.status_code} from /{url}"
        return len(response.content)

    return send


def _short(pattern: str) -> str:
    return pattern.replace(routes.SESSION, "session/").replace(routes.AGENT, "agent/")
