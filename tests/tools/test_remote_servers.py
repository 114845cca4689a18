"""Streamable HTTP, against the SDK's own server in this process."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import JSONResponse

from agents import config
from agents.errors import Refused
from agents.outbound import toolservers

TOKEN = "planted-token"


@asynccontextmanager
async def serving(listener, *, handshake_only=False):
    tools = MCPServer("remote", log_level="ERROR")

    @tools.tool()
    def greet(name: str) -> str:
        return f"Hello, {name}"

    inner = tools.streamable_http_app()

    async def app(scope, receive, send):
        headers = dict(scope.get("headers", ()))
        if scope["type"] == "http" and headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            return await JSONResponse({}, 401)(scope, receive, send)
        if handshake_only and headers.get(b"mcp-method") == b"server/discover":
            return await JSONResponse({}, 400)(scope, receive, send)
        return await inner(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.1))
    task = asyncio.create_task(server.serve([listener.dup()]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


@pytest.fixture
def listener():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.fixture
def run(listener, monkeypatch):
    def run(scenario, token=TOKEN, path="/mcp"):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
        settings = config.Settings(mcp={"remote": config.ToolServer(url=url, token_env="REMOTE_TOKEN")})
        monkeypatch.setattr(config, "settings", lambda: settings)
        monkeypatch.setenv("REMOTE_TOKEN", token)
        monkeypatch.setenv("NO_PROXY", "*")

        async def whole():
            try:
                return await scenario(toolservers.named("remote"))
            finally:
                await toolservers.stop_all()

        return asyncio.run(whole())

    return run


@pytest.mark.parametrize("handshake_only", [False, True])
def test_calls_go_on_after_the_server_restarts(run, listener, handshake_only):
    async def scenario(remote):
        for name in ("Ada", "Bo"):
            async with serving(listener, handshake_only=handshake_only):
                assert (await remote.call("greet", {"name": name})).result == f"Hello, {name}"
                assert (await remote.tools())["greet"]["parameters"]["required"] == ["name"]
                if name == "Bo":
                    await remote.stop()

    listener.listen()
    run(scenario)


@pytest.mark.parametrize(
    ("token", "path", "cause"),
    [
        ("wrong-token", "/mcp", "answered HTTP 401: check token_env"),
        ("", "/mcp", "REMOTE_TOKEN, which should hold its token, is not set"),
        ("line\nbreak-token", "/mcp", "REMOTE_TOKEN holds a character"),
        (TOKEN, "/other", "answered HTTP 404: check url"),
    ],
)
def test_a_refusal_names_its_cause_and_no_token(run, listener, token, path, cause):
    async def scenario(remote):
        async with serving(listener):
            await remote.tools()

    listener.listen()
    with pytest.raises(Refused, match=cause) as refused:
        run(scenario, token, path)
    assert "-token" not in json.dumps(str(refused.value))


def test_a_server_that_is_not_listening_is_unreachable(run):
    with pytest.raises(Refused, match="remote cannot be reached"):
        run(lambda remote: remote.tools())
