"""A model that answers at once, without reading the request: a call first, then text after a result."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agents import jsontext
from agents.formats.wire import CODECS

ASKS_FOR_A_CALL = "Look it up"

_CODEC = CODECS["openai-chat"]
_TOKENS = {"input": 3, "output": 2}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        asked = body.rfind(ASKS_FOR_A_CALL.encode(), -3000)
        reply = {"role": "assistant", "content": "ok", "tokens": _TOKENS}
        if asked >= 0 and b'"role":"tool"' not in body[asked:]:
            reply["toolCalls"] = [{"id": f"c{len(body)}", "name": "test_echo", "arguments": {"x": 1}}]
        answer = jsontext.encode(_CODEC.write_response(reply, "stub"))
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(answer)}\r\n\r\n"
        self.wfile.write(head.encode() + answer)


@contextmanager
def upstream() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
