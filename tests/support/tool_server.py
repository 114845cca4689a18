"""An MCP server on standard input and output that does one thing at a time, and misbehaves on request.

It is written by hand because it starts far sooner than the SDK's, and speaks the older handshake.
"""

import json
import os
import sys
import time
from pathlib import Path

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def text(value):
    return {"content": [{"type": "text", "text": str(value)}]}


def tally(file, wait=0, die=False):
    with Path(file).open("a") as lines:
        lines.write("ran\n")
    time.sleep(wait)
    return os._exit(3) if die else text("tallied")


def grow():
    TOOLS["grown"] = lambda: text("new")
    send(method="notifications/tools/list_changed")
    return text("grew")


def chatter():
    print("a stray print", flush=True)
    return text("spoke")


TOOLS = {
    "result": lambda **result: result,
    "same": lambda **given: {"content": [], "structuredContent": given},
    "long": lambda size: text("x" * size),
    "pid": lambda: text(os.getpid()),
    "environment": lambda: text(json.dumps(dict(os.environ))),
    "tally": tally,
    "grow": grow,
    "chatter": chatter,
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(method, params):
    if method == "initialize":
        about = {"name": "test", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        page = [{"name": name, "inputSchema": {"type": "object"}} for name in list(TOOLS)[start : start + 3]]
        return {"tools": page} | ({"nextCursor": str(start + 3)} if start + 3 < len(TOOLS) else {})
    return TOOLS[params["name"]](**params.get("arguments", {}))


if __name__ == "__main__":
    if os.environ.get("HANGS_WHILE") and Path(os.environ["HANGS_WHILE"]).exists():
        sys.stdin.read()
    if os.environ.get("NEEDS") and not Path(os.environ["NEEDS"]).exists():
        sys.exit(f"cannot sign in with {os.environ['SHOP_PASSWORD']}")
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            try:
                send(id=request["id"], result=answer(request["method"], request.get("params") or {}))
            except (KeyError, TypeError) as error:
                send(id=request["id"], error={"code": -32601, "message": f"cannot: {error}"})
