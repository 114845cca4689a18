"""A model provider on loopback that speaks all three wire formats, streamed or not.

with Provider() as provider:
    provider.answer = lambda body: {"content": "hello"}
    ...
    assert provider.bodies[0]["model"] == "stub"
"""

import contextlib
import gzip
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import zstandard

from agents import jsontext
from agents.formats.wire import CODECS
from agents.outbound.providers import Endpoint

KEY = "sk-stub-0123456789abcdef"
OPERATIONS = {
    "openai-chat": "v/ops/langchain/openai",
    "openai-responses": "v/ops/langchain/openai-responses",
    "anthropic": "v/ops/langchain/anthropic",
}


@dataclass
class Raw:
    """An answer sent as it is. `chunks` may be a generator that waits; `cut` hangs up after them."""

    chunks: object
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict = field(default_factory=dict)
    cut: bool = False


def failing(status, message, **headers):
    body = jsontext.encode({"error": {"message": message}})
    return Raw([body], status, "application/json", {k.replace("_", "-"): v for k, v in headers.items()})


@dataclass
class Request:
    path: str
    headers: dict  # Names are in lower case.
    data: bytes

    @property
    def body(self):
        unpack = {"gzip": gzip.decompress, "zstd": _unzstd}.get(self.headers.get("content-encoding"))
        return jsontext.loads(unpack(self.data) if unpack else self.data)


class Provider:
    """`answer(body)` gives the reply: text, an assistant turn (its `role` may be left out) or `Raw`."""

    def __init__(self, answer=lambda body: "ok"):
        self.answer = answer
        self.requests = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def bodies(self):
        return [request.body for request in self.requests if request.data]

    @property
    def env(self):
        """What points Venue, or either SDK, at this provider."""
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
        }

    def endpoint(self, format_="openai-chat"):
        url = self.url if format_ == "anthropic" else f"{self.url}/v1"
        return Endpoint("stub", format_, url, KEY, "stub", "STUB_KEY")

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 2048


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self._record().path.partition("?")[0] == "/v1/models":
            self._send(_json({"object": "list", "data": [{"id": "stub", "object": "model"}]}))
        else:
            self._send(failing(404, "Not found"))

    def do_POST(self):
        request = self._record()
        routes = {"/v1" + codec.path.removeprefix("/v1"): codec for codec in CODECS.values()}
        codec = routes.get(request.path.partition("?")[0])
        if codec is None:
            self._send(failing(404, "Not found"))
            return
        body = request.body
        reply = self.server.provider.answer(body)
        if not isinstance(reply, Raw):
            turn = {"content": reply} if isinstance(reply, str) else reply
            turn = {"role": "assistant", "tokens": {"input": 3, "output": 2}, **turn}
            model = body.get("model", "stub")
            streamed = body.get("stream")
            reply = (
                Raw(codec.write_stream(turn, model)) if streamed else _json(codec.write_response(turn, model))
            )
        self._send(reply)

    def _record(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, data)
        self.server.provider.requests.append(request)
        return request

    def _send(self, reply):
        self.close_connection = True
        with contextlib.suppress(OSError):
            self.send_response(reply.status)
            headers = {"Content-Type": reply.content_type, "Transfer-Encoding": "chunked", **reply.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in filter(None, reply.chunks):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            if not reply.cut:
                self.wfile.write(b"0\r\n\r\n")
                self.close_connection = False

    def log_message(self, *args):
        pass


def _json(body):
    return Raw([jsontext.encode(body)], content_type="application/json")


def _unzstd(data):
    return zstandard.ZstdDecompressor().stream_reader(data).read()
