"""Running the demo's program through the proxy, against a scripted model on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from agents import jsontext
from agents.demo import shop_program
from agents.formats.wire import CODECS
from agents.formats.wire.writing import new_id
from agents.harness.turns import Turn, read_arguments, text_of
from agents.models import Agent
from agents.models.agents import OPERATOR
from agents.models.fields import new_id as new_run
from agents.runtime import address
from agents.runtime.recording import connecting
from agents.store import held, proxy_keys

AGENT = "tea-shop"

_starting = threading.Lock()
_running: list[subprocess.Popen[bytes]] = []


def start() -> Agent:
    """Its model is about to refund too much, and a breakpoint holds that reply. One copy runs at a time."""
    with _starting:
        agent = connecting.recorded_agent(OPERATOR, AGENT)
        if _running:
            return agent
        held.set_breakpoint(agent, "response", {"tool": "refund"})
        model = HTTPServer(("127.0.0.1", 0), _Model)
        key, _ = proxy_keys.create(
            agent, run=new_run(), upstreams={"openai": f"http://127.0.0.1:{model.server_port}"}
        )
        env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        env |= {
            "OPENAI_API_KEY": "none",
            "NO_PROXY": "*",
            **connecting.environment(address.local() or "", key),
        }
        quiet = subprocess.DEVNULL
        _running.append(
            subprocess.Popen([sys.executable, "-P", shop_program.__file__], env=env, stderr=quiet)
        )
        threading.Thread(target=_serve, args=(model,), daemon=True).start()
        return agent


def _serve(model: HTTPServer) -> None:
    model.timeout = 0.1
    with model:
        while _running[0].poll() is None:
            model.handle_request()
    _running.clear()


def _reply(turns: list[Turn]) -> Turn:
    last, result = turns[-1], read_arguments(text_of(turns[-1]))
    if last["role"] != "tool":
        return _calling("Let me look at the order.", "look_up_order", order_id="5120")
    if not isinstance(result, dict):
        return {"content": f"I'm sorry, that did not work. {result}"}
    if "refunded" in result:
        return {"content": f"I'm sorry about the teapot. I have refunded {result['refunded']}."}
    return _calling("I'll refund the order.", "refund", order_id="5120", amount=result.get("paid"))


def _calling(text: str, name: str, **arguments: Any) -> Turn:
    return {"content": text, "toolCalls": [{"id": new_id("call_"), "name": name, "arguments": arguments}]}


class _Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        codec = CODECS["openai-chat"]
        _, turns = codec.read_request(jsontext.parse(self.rfile.read(int(self.headers["Content-Length"]))))
        body = codec.write_response(_reply(turns or [{"role": "user"}]), "scripted")
        del body["usage"]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(jsontext.encode(body))

    def log_message(self, format: str, *args: Any) -> None:
        pass
