"""Generated input gets an answer and no 500, through the API and the pages. VENUE_SOAK=1 tries far more.

The caller is a user with no grants, so nothing generated can name a file, a provider or a tool server.
"""

import inspect
import os
import random
import re
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from agents import jsontext
from agents.web.kit import routes
from tests.access.scene import MODEL, PARTIAL, Scene, every_route

SOAK = bool(os.environ.get("VENUE_SOAK"))
OUTWARD = re.compile("http.get|import-file|langchain|tools/")  # They could reach beyond this server.
LAST = ("<agent>/delete/", "delete/", "suspend/", "config/")  # They spoil the scene for the rest.

ODD_TEXT = [
    "",
    " ",
    "x",
    "-1",
    "0",
    "6",
    "7",
    "999999999",
    "9" * 30,
    "1e999",
    "²",
    "\0",
    "a\r\nb",
    "%",
    "é" * 300,
]
ODD_TEXT += [
    "{",
    "{}",
    "[]",
    "[[]]",
    "[{}]",
    "null",
    '"\\ud83e"',
    '{"a": "\\u0000"}',
    '[{"name": {}}]',
    "of-00",
]
ODD_VALUES = [
    *ODD_TEXT,
    "\ud83e",
    2**31,
    2**63,
    10**30,
    -1,
    0,
    1.5,
    None,
    True,
    [],
    {},
    [None],
    [{}],
    {"": {}},
]
# What a field holds when all is well, so that a request with one odd value gets past the others.
USUAL = {
    **dict.fromkeys(("content", "summary", "message", "q", "text", "title", "questions", "system"), "Hello"),
    **dict.fromkeys(("turn", "index", "n", "keep", "of", "atLeast", "until"), "1"),
    "at": "5",
    "what": "Hello",
    "how": "says",
    "maxCalls": "10",
    "provider": "anthropic",
    "format": "venue",
    "command": "run",
    "on": "off",
    "llmOperation": MODEL,
    "calls": '[{"name": "look", "arguments": "{}"}]',
}


def places(value):
    """Each `(container, key)` in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_schemathesis_finds_no_server_error(ana):
    import schemathesis

    scene = Scene(ana, "Hello")
    schema = schemathesis.openapi.from_dict(ana.get("/api/v1/openapi.json"))
    listed = [found.ok() for found in schema.get_all_operations() if not OUTWARD.search(found.ok().path)]
    rng, failed, sent = random.Random(0), {}, []
    real = scene.ref | {"sourceId": scene.name, "jobId": scene.jobs["step"], "otherSessionId": scene.fork}
    real |= {"name": scene.name, "session_id": scene.ref["sessionId"], "job_id": scene.jobs["step"]}

    def send(case):
        """With real ids for the most part, or nearly every input would end at "not found"."""
        if not re.search("delete|suspend|agent/update", case.path) and rng.random() < 0.85:
            for part in (case.body, case.path_parameters):
                if isinstance(part, dict):
                    part |= {key: real[key] for key in part.keys() & real.keys()}
        asked = case.as_transport_kwargs(base_url=ana.url)
        body = asked.get("json", asked.get("data"))
        if (spots := list(places(body))) and rng.random() < 0.4:
            container, key = rng.choice(spots)
            container[key] = rng.choice(ODD_VALUES)
        content = body if isinstance(body, bytes) else jsontext.encode(body)
        if not OUTWARD.search(content.decode(errors="replace")):
            response = ana.http.request(
                asked["method"], asked["url"], params=asked["params"] or None, content=content
            )
            sent.append(response.status_code)
            if response.status_code >= 500:
                failed[case.path] = response.url, content[:600]

    for operation in listed if SOAK else rng.sample(listed, 10):
        modes = map(
            operation.as_strategy,
            schemathesis.GenerationMode if SOAK else [schemathesis.GenerationMode.POSITIVE],
        )
        quick = settings(
            max_examples=60 if SOAK else 4, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        quick(given(st.one_of(*modes))(lambda case: send(case)))()
    print(f"{len(sent)} inputs to {len(listed)} operations")
    assert not failed
    assert sent.count(200) > len(sent) / 10


def field_names(view):
    """Every word in quotes in the view's module and in those of the pages that it uses."""
    own = inspect.getmodule(view)
    used = {inspect.getmodule(thing) for thing in vars(own).values()} - {None}
    source = "".join(
        Path(each.__file__).read_text() for each in {own, *used} if each.__name__.startswith("agents.web")
    )
    return sorted(set(re.findall(r'"([a-z][a-zA-Z]*)"', source)))


def test_no_page_fails_on_odd_or_missing_fields(ana):
    scene = Scene(ana, "Hello")
    rng, failed, sent = random.Random(0), {}, []
    step, sid = scene.jobs["step"], scene.ref["sessionId"]
    usual = USUAL | {
        "agent": scene.name,
        "session": sid,
        "other": scene.fork,
        "job": step,
        "link": f"after-{step}",
    }
    for method, pattern in sorted(every_route(), key=lambda route: [end in route[1] for end in LAST]):
        view = routes._views.get(pattern[1:], {}).get(method)
        if view is None or pattern.endswith("events/"):
            continue
        names = (
            field_names(view)
            if "/panels/" not in pattern
            else sorted({*usual, "against", "tab", "rule", "view"})
        )
        odd = dict.fromkeys(("job_id", "call", "which", "kind", "session"), "%00") | dict.fromkeys(
            ("index", "number"), "9" * 30
        )
        for url in scene.urls(pattern):
            for attempt in range(30 if SOAK else 2):
                fields = {name: usual[name] for name in names if name in usual and rng.random() < 0.7}
                fields |= {
                    name: rng.choice(ODD_TEXT)
                    for name in rng.sample(names, min(len(names), rng.choice([2, 8, 30])))
                }
                fields, target = fields if attempt else {}, url
                if attempt % 10 == 9:
                    target = scene._fill(
                        pattern, **{"kind": "sample"} | dict(rng.sample(sorted(odd.items()), 3))
                    )[0]
                sending = {"params" if method == "GET" else "data": fields}
                response = ana.http.request(method, target, headers=rng.choice([PARTIAL, {}]), **sending)
                sent.append(response.status_code)
                if response.status_code >= 500:
                    failed[method, pattern] = target, fields
    print(f"{len(sent)} inputs to the pages")
    assert not failed
    assert sum(status < 400 for status in sent) > len(sent) / 4


@pytest.mark.parametrize(
    "line",
    [
        b"GET /?token=%ff&\xff",
        b"GET /static/%00",
        b"GET /api/v1/jobs/%00",
        b"POST /new/",
        b"POST /mcp",
        b"POST /v1/traces",
        b"GET /api/v1/docs",
        b"GET /api/v1/",
        b"POST /proxy/%00",
    ],
)
def test_odd_headers_are_no_server_error(team, ana, line):
    headers = [
        b"Content-Type: application/x-www-form-urlencoded; charset=hex",
        b"Content-Type: multipart/form-data; boundary=x; charset=hex",
        b"Content-Type: text/plain; a*=none'x'%ff",
        b"Accept: text/html;q=x;a*=none'x'%ff, /",
        b"Accept: text/html",
        b'Cookie: \xff="\\; venue_0=\xff',
        b"Idempotency-Key: \xff\r\nRange: bytes=9-1\r\nIf-Modified-Since: x",
        b"Origin: \xff",
    ]
    for header in headers:
        for token in (ana.token.encode(), b"\xff"):
            with socket.create_connection(("127.0.0.1", team.port), timeout=30) as connection:
                head = b" HTTP/1.1\r\nHost: localhost:99999\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n"
                connection.sendall(line + head % (token, header))
                assert re.match(rb"HTTP/1.1 [234]", connection.recv(12)), header
