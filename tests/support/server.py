"""A real Venue process on loopback, with a scratch home."""

import os
import re
import secrets
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from agents import jsontext
from tests.support import postgres

VENUE = str(Path(sys.executable).with_name("venue"))
OWNER = "did:venue:owner"


class Refusal(Exception):
    def __init__(self, response):
        assert 400 <= response.status_code < 500, response.text
        self.status = response.status_code
        self.body = response.json()
        super().__init__(self.body["error"])


def wait_for(probe, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def environment(home, **more):
    """For a `venue` process. Each home has its own database: under `make test-postgres`, a PostgreSQL one,
    unless VENUE_DATABASE_URL="" asks for SQLite."""
    inherited = {key: os.environ[key] for key in ("PATH", "LANG", "SYSTEMROOT") if key in os.environ}
    if postgres.CLUSTER and "VENUE_DATABASE_URL" not in more:
        inherited["VENUE_DATABASE_URL"] = postgres.database_for(home)
    return {**inherited, "HOME": str(home), "VENUE_HOME": str(home), **more}


def cli(env, *args, **options):
    return subprocess.run([VENUE, *args], env=env, capture_output=True, text=True, timeout=120, **options)


class Client:
    """One user's view of a server."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False)

    def post(self, path, body, **options):
        return self.http.post(
            path, content=body if isinstance(body, bytes) else jsontext.encode(body), **options
        )

    def get(self, path, /, **params):
        return _result(self.http.get(path, params=params or None))

    def run(self, op, /, **given):
        """`op` is a full path, or what follows v/ops/. Raises Refusal."""
        return _result(self.post("/api/v1/run", {"operation": _path(op), "input": given}))

    def invoke(self, op, /, wait=True, **given):
        return _result(self.post("/api/v1/invoke", {"operation": _path(op), "input": given, "wait": wait}))

    def agent(self, **config):
        name = f"a{secrets.token_hex(4)}"
        self.run("agent/create", agentId=name, config=config)
        return name

    def load(self, content, agent=None):
        """Import bytes, a document or OpenAI Chat messages. Returns the first {agentId, sessionId}."""
        body = {"messages": content} if isinstance(content, list) else content
        params = {"agent": agent or f"i{secrets.token_hex(4)}"}
        first = _result(self.post("/api/v1/import", body, params=params))["sessions"][0]
        return {key: first[key] for key in ("agentId", "sessionId")}

    def export(self, ref, format="venue"):
        return self.get("/api/v1/agents/{agentId}/sessions/{sessionId}/export".format(**ref), format=format)

    def history(self, ref):
        return self.run("agent/history", **ref, start=0, limit=100)["entries"]

    def page_url(self, ref):
        return self.url + "/agents/{agentId}/sessions/{sessionId}/".format(**ref)


class Server(Client):
    """The process, and its owner's client."""

    def __init__(self, home, *flags, command="serve", toml="", env=None):
        self.home = Path(home)
        self.argv = [VENUE, command, *flags]
        self.token = secrets.token_hex(16)
        self.env = environment(home, **{"VENUE_TOKEN": self.token, **(env or {})})
        self.token = self.env["VENUE_TOKEN"]
        self.log = self.home / "output.txt"
        self.port = 0
        if toml:
            (self.home / "venue.toml").write_text(toml)
        self.start()

    def start(self):
        with self.log.open("wb") as log:
            argv = [*self.argv, "--port", str(self.port)]
            self.process = subprocess.Popen(argv, env=self.env, cwd=self.home, stdout=log, stderr=log)
        self.port = int(wait_for(self._printed_port, 90))
        super().__init__(f"http://127.0.0.1:{self.port}", self.token)
        self.get("/api/v1/status")

    def _printed_port(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"http://[\w.]+:(\d+)/", self.log.read_text())
        return found and found[1]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.kill()

    def cli(self, *args, **options):
        return cli(self.env, *args, **{"cwd": self.home, **options})

    def user(self, name=None):
        """A new user's client, which also has their `did`."""
        added = jsontext.loads(self.cli("user", "add", name or f"u{secrets.token_hex(4)}", check=True).stdout)
        client = Client(self.url, added["token"])
        client.did = added["did"]
        return client

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def _path(op):
    return op if op.startswith("v/") else f"v/ops/{op}"


def _result(response):
    if response.status_code >= 400:
        raise Refusal(response)
    return response.json()
