"""Playing replies to a command and seeing what it asks, with no server, no store and no provider."""

import asyncio
import os
import secrets
import socket
import subprocess
import tempfile
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import uvicorn

from agents import config, jsontext
from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import Codec
from agents.formats.wire.calls import name_results
from agents.formats.wire.fields import kept
from agents.harness.turns import Turn, text_of
from agents.proxy import running
from agents.proxy.client import Client, HungUp, Receive, Send
from agents.runtime.recording import replies

_OUTPUT = 20_000  # Bytes kept of the end of what the command printed.


@dataclass(frozen=True)
class Asked:
    format: str
    setup: Setup
    turns: list[Turn]  # All of them, also where the request only names an earlier response.


@dataclass
class Played:
    requests: list[Asked] = field(default_factory=list)
    brought: int = 0  # Replies that its first request already held: examples, or a saved conversation.
    status: int | None = None  # None if the command was stopped.
    output: str = ""
    timed_out: bool = False


def play(
    command: list[str], replies: list[Turn], *, cwd: Path | None = None, timeout_s: float = 120
) -> Played:
    """Answer the command's calls with these replies, in order, and stop it at the call after the last.

    Its own tools really run on them.
    """
    return asyncio.run(_Player(replies).run(command, cwd, timeout_s))


class _Player:
    def __init__(self, script: list[Turn]) -> None:
        self.script, self.played = script, Played()
        self.key = secrets.token_urlsafe(16)
        self.responses: dict[str, list[Turn]] = {}

    async def run(self, command: list[str], cwd: Path | None, timeout_s: float) -> Played:
        with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryFile() as output:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            settings = uvicorn.Config(
                self.serve, interface="asgi3", lifespan="off", ws="none", log_level="critical"
            )
            settings.load()
            server = uvicorn.Server(settings)
            server.lifespan = settings.lifespan_class(settings)
            await server.startup([listener])
            launch = running.Launch(command, {**os.environ, **running.PLACEHOLDER_KEYS}, cwd or Path.cwd())
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = launch.start(url, self.key, start_new_session=True, **streams)
            try:
                async with asyncio.timeout(timeout_s):
                    while process.poll() is None and len(self.played.requests) <= len(self.script):  # noqa: ASYNC110
                        await asyncio.sleep(0.01)
                self.played.status = process.returncode
            except TimeoutError:
                self.played.timed_out = True
            finally:
                running.stop_group(process)
                for listening in server.servers:
                    listening.close()
            output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT, 0))
            self.played.output = output.read().decode(errors="replace")
        return self.played

    async def serve(self, scope: Any, receive: Receive, send: Send) -> None:
        client = Client(scope, receive, send)
        try:
            if not client.path.startswith(f"/proxy/{self.key}/") or client.codec is None:
                websocket = client.headers.get("upgrade", "").lower() == "websocket"
                return await client.refuse(426 if websocket else 404, "only model calls are answered here")
            body = client.decoded(await client.read(), config.Limits().body_mb * 2**20)
            if answer := self._answer(client.codec, body):
                return await client.respond(200, answer.headers, answer.body)
            async with client.present():  # Until the command is stopped: an error could set off more tools.
                await asyncio.Future()
        except HungUp:
            pass
        except Refused as refusal:
            await client.refuse(400, str(refusal))
        return None

    def _answer(self, codec: Codec, body: bytes) -> replies.Answer | None:
        request, asked = jsontext.parse(body), self.played.requests
        setup, turns = codec.read_request(request)
        turns = name_results([*self.responses.get(str(request.get("previous_response_id")), ()), *turns])
        if not asked:
            own = (_gist(turn) for turn in turns if turn["role"] == "assistant")
            self.played.brought = sum(takewhile(bool, map(eq, own, map(_gist, self.script))))
            self.script = self.script[self.played.brought :]
        asked.append(Asked(codec.name, setup, turns))
        if len(asked) > len(self.script):
            return None
        answer = replies.written(codec, self.script[len(asked) - 1], request, setup)
        reply = replies.read(codec, answer)
        self.responses[str(kept(reply[-1], "response").get("id"))] = [*turns, *reply]
        return answer


def _gist(reply: Turn) -> list[str]:
    return [text_of(reply).strip(), *(call["name"] for call in reply.get("toolCalls", ()))]
