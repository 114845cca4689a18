"""Agents whose stub model follows a script, and can be held in the middle of a reply."""

import secrets
import threading

from tests.support.provider import OPERATIONS, Provider
from tests.support.server import wait_for

ECHO = "v/test/ops/echo"
GOALTREE = "v/ops/goaltree/chat"


def calls(tool, /, **arguments):
    return {"toolCalls": [{"id": f"c{secrets.token_hex(4)}", "name": tool, "arguments": arguments}]}


class Held:
    """A reply that the model gives only once it is released."""

    def __init__(self, reply="late"):
        self.reply, self._asked, self._released = reply, threading.Event(), threading.Event()

    def __call__(self, body):
        self._asked.set()
        self._released.wait(60)
        return self.reply

    def reached(self):
        assert self._asked.wait(30), "the model was never asked"

    def release(self):
        self._released.set()


class Models(Provider):
    """Each agent asks for a model of its own name, so agents can share the provider."""

    def __init__(self):
        super().__init__(self._reply)
        self.scripts = {}

    def _reply(self, body):
        script = self.scripts.get(body.get("model"))
        reply = script.pop(0) if script else "ok"
        return reply(body) if callable(reply) else reply

    def cast(self, venue, *replies, format="openai-chat", **config):
        name = f"a{secrets.token_hex(4)}"
        self.scripts[name] = list(replies)
        venue.run(
            "agent/create", agentId=name, config={"llmOperation": OPERATIONS[format], "model": name} | config
        )
        return Actor(venue, self, name)


class Actor:
    def __init__(self, venue, models, name):
        self.venue, self.models, self.name = venue, models, name

    def through(self, venue):
        return Actor(venue, self.models, self.name)

    def run(self, op, /, **given):
        return self.venue.run(f"agent/{op}", agentId=self.name, **given)

    def start(self, op, /, **given):
        """Returns the job's id at once."""
        return self.venue.invoke(f"agent/{op}", wait=False, agentId=self.name, **given)["id"]

    def job(self, job_id):
        return self.venue.get(f"/api/v1/jobs/{job_id}")

    def outcome(self, job_id):
        return wait_for(lambda: (job := self.job(job_id))["status"] not in ("PENDING", "STARTED") and job)

    def cancel(self, job_id):
        return self.venue.http.put(f"/api/v1/jobs/{job_id}/cancel").json()

    def settled(self):
        """The agent's info, once no cycle is running."""
        return wait_for(lambda: (info := self.run("info"))["status"] != "RUNNING" and info)

    def turns(self, session_id):
        return self.run("history", sessionId=session_id, start=0, limit=100)["entries"]

    def said(self, session_id):
        return [turn.get("content") for turn in self.turns(session_id)]

    def timeline(self):
        return self.run("timeline", offset=0, limit=100)["entries"]

    @property
    def requests(self):
        return [sent for sent in self.models.requests if f'"model":"{self.name}"'.encode() in sent.data]
