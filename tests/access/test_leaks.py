"""Planted text: keys are nowhere, a deleted session's words are gone, and markup stays text."""

import html
import json
import os
import re
import shlex
import subprocess
from contextlib import suppress
from html.parser import HTMLParser

import pytest

from tests.access.conftest import GATEWAY_KEY, SHOP_PASSWORD
from tests.access.scene import MODEL, Scene, every_route, operations
from tests.support.programs import user
from tests.support.provider import KEY, OPERATIONS, Raw, failing
from tests.support.server import VENUE

PAGES = [
    pattern
    for method, pattern in every_route()
    if method == "GET" and not re.search("events/|^/mcp|^/api", pattern)
]


def pages(scene):
    """Every page and part of one that the scene's user can open."""
    for pattern in PAGES:
        for url in scene.urls(pattern):
            job = scene.jobs.get(url.split("/")[-2], scene.jobs["step"])
            query = {
                "turn": 1,
                "index": 1,
                "job": job,
                "q": scene.text,
                "session": scene.fork if "compare" in url else None,
            }
            yield scene.client.http.get(url, params={key: value for key, value in query.items() if value})


def stored(server):
    """The bytes of every file that the server wrote. A backup stands in for a PostgreSQL database."""
    if "VENUE_DATABASE_URL" in server.env:
        (server.home / "copy").unlink(missing_ok=True)
        server.cli("backup", "copy", check=True)
    files = (path for path in server.home.rglob("*") if path.is_file() and path.name != "venue.toml")
    return {path.name: path.read_bytes() for path in files}


def test_planted_keys_are_in_no_file_page_error_or_export(team, ana, provider):
    scene, shown = Scene(team, "Hello"), []
    own_key, pasted = "sk-program-0123456789abcdef", "sk-pasted-0123456789abcdef"
    proxy_key = scene.program.env["OPENAI_BASE_URL"].split("/")[4]
    invoked_key = team.invoke("proxy/connect", agentId=scene.name)["output"]["key"]

    def echo():
        request = provider.requests[-1]
        return f"{request.path} {request.headers.get('authorization')} {request.headers.get('x-api-key')}"

    answers = (
        lambda body: "ok",
        lambda body: failing(401, echo()),
        lambda body: Raw(
            [f'event: error\ndata: {{"type": "error", "error": {{"message": "{echo()}"}}}}\n\n'.encode()]
        ),
    )
    for provider.answer in answers:
        for model in (*OPERATIONS.values(), "v/ops/langchain/gateway"):
            name = team.agent(llmOperation=model, model="m")
            shown += [
                team.invoke("agent/chat", agentId=name, message="Hi"),
                team.run("agent/timeline", agentId=name),
            ]
        scene.program.http.headers["Authorization"] = f"Bearer {own_key}"
        scene.program.post([user(f"Call {len(shown)}")], stream=provider.answer is answers[2])
        shown.append(team.export(scene.program.latest()[0]))
    provider.answer = answers[0]
    for op in ("agent/create", "agent/update", "agent/context", "session/estimate"):
        given = scene.input(operations()[op]) | {"config": {"apiKey": pasted}}
        shown.append(team.invoke(op, **given))
    shown += [team.run("tools/servers"), team.http.get("/settings/providers/gateway/").text]
    shown += [response.text for response in pages(scene)]
    everything = repr(shown).encode() + b"".join(stored(team).values())
    assert b"[hidden]" in everything
    for secret in (KEY, GATEWAY_KEY, SHOP_PASSWORD, own_key, pasted, proxy_key, invoked_key, ana.token):
        assert secret.encode() not in everything
    assert everything.count(team.token.encode()) == 1  # The sign-in link that it printed.


def test_deleting_sessions_leaves_their_words_in_no_file(team):
    phrase = "Quixotic-marmalade"
    scene = Scene(team, phrase)
    helper = team.agent(llmOperation=MODEL)
    team.run("agent/update", agentId=scene.name, config={"tools": [f"g/{helper}"]})
    team.run(
        "agent/step",
        **scene.ref,
        assistant={"toolCalls": [{"name": f"ask_{helper}", "arguments": {"message": phrase}}]},
    )
    with scene.holding():
        team.invoke("proxy/held", agentId=scene.name)
        team.invoke("proxy/release", id=scene.call, assistant=phrase)
    list(pages(scene))
    caller = team.agent(llmOperation="v/test/ops/toolllm", tools=["v/test/ops/echo"])
    live = {
        "agentId": caller,
        "sessionId": team.run("agent/chat", agentId=caller, message=phrase)["sessionId"],
    }
    team.run("agent/update", agentId=caller, config={"llmOperation": "v/test/ops/taskllm"})
    team.run("agent/request", **live, input=phrase)
    team.run("agent/fork", sourceId=caller, agentId=f"{caller}2", includeTimeline=True)
    for name, op in operations().items():
        if name.startswith(("agent/", "session/")) and not re.search(
            "delete|suspend|import|agent/fork", name
        ):
            team.invoke(op.path, **scene.input(op))
    for op in ("agent/history", "agent/session-read", "agent/timeline", "agent/sessions"):
        team.invoke(op, agentId=caller)
    team.invoke("session/search", query=phrase)
    team.invoke("session/list")
    team.invoke("session/import", content=[user(phrase)], agent=scene.name)
    team.invoke("session/save-check", agentId=scene.name, jobId=scene.jobs["ask"])
    team.invoke("v/test/ops/delay", delay=0, operation="v/ops/agent/history", input=live)
    other = team.load([user("Something else")])
    team.invoke("session/compare", **other, otherAgentId=caller, otherSessionId=live["sessionId"])
    assert any(phrase.encode() in content for content in stored(team).values())

    for name in (scene.name, caller):
        while sessions := team.run("session/list", agentId=name)["sessions"]:
            team.run("agent/delete-session", agentId=name, sessionId=sessions[0]["sessionId"])
    assert [
        name for name, content in stored(team).items() if phrase.lower().encode() in content.lower()
    ] == []


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names = set()
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.names |= {
            tag,
            *(name for name, _ in attrs),
            *(value.partition(":")[0] for name, value in attrs if name == "href"),
        }


# It leaves a text area, either kind of quotes and a shell's, and has a link, an escape and a delete.
HOSTILE = "</textarea>' planted \" planted <planted>\x1b[2J\x9b\x7f[a](planted:x) $(planted)"


@pytest.fixture(scope="module")
def hostile(team):
    with Scene(team, HOSTILE).holding() as scene:
        yield scene


def test_a_transcripts_markup_stays_text_in_every_page_and_export(team, hostile):
    held = team.http.get(f"/held/{hostile.call}/", follow_redirects=True)
    exported = team.http.get(
        "/api/v1/agents/{agentId}/sessions/{sessionId}/export?format=html".format(**hostile.ref)
    )
    quoting = 0
    for response in (*pages(hostile), held, exported):
        assert response.status_code < 500, response.url
        assert re.fullmatch(
            r'(attachment; filename="[\w.-]+")?', response.headers.get("Content-Disposition", "")
        )
        if response.headers["Content-Type"].startswith("text/html"):
            assert "planted" not in Markup(response.text).names, response.url
            quoting += "&lt;planted&gt;" in response.text
    assert quoting > 20


def test_a_copied_command_gives_a_shell_only_words(team, hostile):
    replay = team.http.get(team.page_url(hostile.ref) + "replay/", params={"allow": HOSTILE[:60]}).text
    code = team.http.get(f"/jobs/{hostile.jobs['step']}/code/").text
    blocks = [
        html.unescape(re.sub("<.*?>", "", block)) for block in re.findall("(?s)<pre.*?</pre>", replay + code)
    ]
    commands = [block for block in blocks if block.startswith(("venue ", "curl "))]
    assert len(commands) == 3
    for command in commands:
        assert command.replace("\n", "").isprintable()
        assert any("$(planted)" in word or "<planted>" in word for word in shlex.split(command))
        assert "planted" not in shlex.split(command)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("command", ["call", "export"])
def test_a_transcript_cannot_steer_the_terminal(team, hostile, command):
    words = {
        "call": ["agent/history", json.dumps(hostile.ref)],
        "export": [*hostile.ref.values(), "--format", "html"],
    }[command]
    ours, theirs = os.openpty()
    shown = b""
    with (
        subprocess.Popen([VENUE, command, *words], env=team.env, stdout=theirs, stderr=theirs),
        os.fdopen(ours, "rb", 0) as terminal,
    ):
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while piece := terminal.read(2**16):
                shown += piece
    assert b"planted" in shown
    assert not re.search("[\x1b\x7f\x9b]", shown.decode())
