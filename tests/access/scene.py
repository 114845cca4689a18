"""A user's agents with one of everything that has an id, and a way to name them in any route or input."""

import json
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.urls import get_resolver

from agents.runtime.registry import OPERATIONS
from agents.web.kit import routes, slots
from tests.support.programs import Program, user
from tests.support.server import OWNER

PARTIAL = {"HX-Request": "true"}
MODEL = "v/test/ops/llm"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def every_route():
    """Each `(method, pattern)` that Django serves, by its own resolver."""

    def walk(patterns, prefix):
        for each in patterns:
            pattern = prefix + str(each.pattern)
            if hasattr(each, "url_patterns"):
                yield from walk(each.url_patterns, pattern)
            else:
                methods = routes._views.get(pattern[1:]) or documented.get(
                    re.sub("<(.*?)>", r"{\1}", pattern)
                )
                yield from ((method.upper(), pattern) for method in methods or ("GET", "POST"))

    from agents.api.root import api

    documented = api.get_openapi_schema()["paths"]
    return sorted(set(walk(get_resolver().url_patterns, "/")))


def operations():
    """By the path without v/ops/."""
    return {path.removeprefix("v/ops/"): op for path, op in OPERATIONS.items()}


def transcript(text):
    call = {
        "id": "c1",
        "type": "function",
        "function": {"name": text[:60], "arguments": json.dumps({"q": text})},
    }
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
    messages = [
        {"role": "system", "content": text},
        user([{"type": "text", "text": text}, image]),
        {"role": "assistant", "content": text, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": f"Error: {text}"},
        {"role": "assistant", "content": text},
        user(text),
        {"role": "assistant", "content": text},
    ]
    tools = [{"type": "function", "function": {"name": text[:60], "description": text, "parameters": {}}}]
    return {"model": text, "messages": messages, "tools": tools}


class Scene:
    """Every turn, call and job in it says `text`."""

    def __init__(self, client, text, name=None, **config):
        self.client, self.text, self.name = client, text, name or f"s{secrets.token_hex(4)}"
        self.address = f"{getattr(client, 'did', OWNER)}/g/{self.name}"
        self.program = Program(client, self.name)
        self.ref = ref = client.load(transcript(text), self.name)
        client.run("agent/update", agentId=self.name, config={"llmOperation": MODEL, **config})
        self.reply = {
            "content": text,
            "toolCalls": [{"id": "c2", "name": text[:60], "arguments": {text: text}}],
        }
        jobs = {
            "step": client.invoke("agent/step", **ref, assistant=self.reply, results={"c2": text}),
            "ask": client.invoke("agent/query", **ref, message=text),
            "sample": client.invoke("session/sample", **ref, n=1, at=5),
            "explain": client.invoke("session/explain", **ref, at=5, when={"text": text[:5]}, maxCalls=10),
        }
        assert [job.get("error") for job in jobs.values()] == [None] * len(jobs)
        self.jobs = {kind: job["id"] for kind, job in jobs.items()}
        self.fork = client.run("session/fork", **ref, at=4, title=text)["sessionId"]
        self.call = "0" * 32

    @contextmanager
    def holding(self):
        """A model call waits at a breakpoint meanwhile."""
        self.program.stop_on("request")
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self.program.post, [user(self.text)], timeout=None)
            held = self.program.held()
            self.call, self.held_in = held["id"], held["sessionId"]
            try:
                yield self
            finally:
                self.program.stop_on("off")

    def urls(self, pattern, **other):
        """The pattern filled in, once for each panel or experiment that it takes."""
        if "/panels/" in pattern:
            return [url for name in slots.PANELS for url in self._fill(pattern, name=name, **other)]
        if "<kind>" in pattern:
            return [url for kind in ("sample", "explain") for url in self._fill(pattern, kind=kind, **other)]
        return self._fill(pattern, **other)

    def _fill(self, pattern, jobs=None, **other):
        about = f"{pattern} {other.get('kind')}"
        kind = next((kind for kind in ("ask", "sample", "explain") if kind in about), "step")
        names = {"/tools/": "agent_step", "/providers/": "openai", "/static/": "icon.svg"}
        session = other.pop("session", self.ref["sessionId"])
        values = {
            "agent": self.name,
            "name": next((name for part, name in names.items() if part in pattern), self.name),
            "session": session,
            "session_id": session,
            "job_id": (jobs or self.jobs)[kind],
            "call": self.call,
            "index": "0" if "/images/" in pattern else "1",
            "number": "0",
            "which": "check",
            "program": "codex",
        } | other
        return [re.sub(r"<(?:\w+:)?(\w+)>", lambda found: values[found[1]], pattern)]

    def input(self, op, **other):
        """A valid input for the operation, which names this scene's things wherever it can."""
        named = self.ref | {"agentId": self.address, "sourceId": self.address, "id": self.call} | other
        values = dict.fromkeys(("message", "summary", "query", "assistant", "input", "value"), self.text) | {
            "messages": [user(self.text)],
            "content": [user(self.text)],
            "jobId": self.jobs["step"],
            "when": {"text": "x"},
            "provider": "anthropic",
            "path": "w/notes",
            "on": "off",
            "name": "shop",
            "url": "not a URL",
            "operation": "v/test/ops/echo",
            **dict.fromkeys(("n", "index"), 1),
            "at": 5,
            "delay": 0,
        }
        schema = op.input_schema
        wanted = [*schema.get("required", ()), *(key for key in named if key in schema.get("properties", ()))]
        return {key: (values | named)[key] for key in wanted}
