"""A program's side of the proxy: the official SDKs, and plain HTTP where the bytes matter."""

import secrets
import subprocess
from contextlib import contextmanager

import httpx2

from tests.support.provider import KEY
from tests.support.server import VENUE, wait_for

FORMATS = ("openai-chat", "openai-responses", "anthropic")
_MANY = httpx2.Limits(max_connections=None)


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def calling(name, call_id="call_1", **arguments):
    return {"toolCalls": [{"id": call_id, "name": name, "arguments": arguments}]}


class Program:
    """One proxy key on a new agent."""

    def __init__(self, venue, name=None):
        self.venue, self.name = venue, name or f"p{secrets.token_hex(4)}"
        self.env = venue.run("proxy/connect", agentId=self.name)["env"]
        self.chat_url = self.env["OPENAI_BASE_URL"] + "/chat/completions"
        self.http = httpx2.Client(
            headers={"Authorization": f"Bearer {KEY}"}, verify=False, timeout=120, limits=_MANY
        )

    def post(self, messages, timeout=120, **more):
        return self.http.post(
            self.chat_url, json={"model": "m", "messages": messages, **more}, timeout=timeout
        )

    def sdk(self, format_, **options):
        options = {"api_key": KEY, "max_retries": 0, "http_client": httpx2.Client(verify=False), **options}
        if format_ == "anthropic":
            from anthropic import Anthropic

            return Anthropic(base_url=self.env["ANTHROPIC_BASE_URL"], **options)
        from openai import OpenAI

        return OpenAI(base_url=self.env["OPENAI_BASE_URL"], **options)

    def ask(self, format_, history, stream=False, **options):
        """One round of a tool loop, as the SDK's users write it. Returns the text and the calls."""
        sdk = self.sdk(format_, **options)
        if format_ == "anthropic":
            asked = {"model": "m", "max_tokens": 9, "messages": history}
            reply = _final(sdk.messages, "message", asked) if stream else sdk.messages.create(**asked)
            calls = [block for block in reply.content if block.type == "tool_use"]
            history.append({"role": "assistant", "content": reply.content})
            if calls:
                history.append(
                    user([{"type": "tool_result", "tool_use_id": c.id, "content": "done"} for c in calls])
                )
            return "".join(b.text for b in reply.content if b.type == "text"), [call.name for call in calls]
        if format_ == "openai-responses":
            asked = {"model": "m", "input": history}
            reply = _final(sdk.responses, "response", asked) if stream else sdk.responses.create(**asked)
            calls = [item for item in reply.output if item.type == "function_call"]
            history += reply.output
            history += [
                {"type": "function_call_output", "call_id": c.call_id, "output": "done"} for c in calls
            ]
            return reply.output_text, [call.name for call in calls]
        asked, completions = {"model": "m", "messages": history}, sdk.chat.completions
        reply = _final(completions, "completion", asked) if stream else completions.create(**asked)
        message = reply.choices[0].message
        history.append(message)
        history += [
            {"role": "tool", "tool_call_id": c.id, "content": "done"} for c in message.tool_calls or ()
        ]
        return message.content or "", [call.function.name for call in message.tool_calls or ()]

    def stored(self):
        """Returns once every call that has ended is in the store."""
        assert self.http.get(self.env["ANTHROPIC_BASE_URL"].replace("/anthropic", "/venue")).is_success

    def latest(self):
        self.stored()
        found = self.venue.run("agent/history", agentId=self.name, start=0, limit=100)
        return {"agentId": self.name, "sessionId": found.get("sessionId")}, found.get("entries", [])

    def turns(self):
        return self.latest()[1]

    def sessions(self):
        self.stored()
        return self.venue.run("agent/sessions", agentId=self.name, limit=100)["total"]

    def stop_on(self, on, **when):
        return self.venue.run("proxy/break", agentId=self.name, on=on, when=when)

    def holding(self):
        return self.venue.run("proxy/held", agentId=self.name)["held"]

    def held(self):
        (call,) = wait_for(self.holding, 90)
        return call

    def release(self, **how):
        return self.venue.run("proxy/release", id=self.held()["id"], **how)


def _final(api, kind, asked):
    with api.stream(**asked) as stream:
        return getattr(stream, f"get_final_{kind}")()


@contextmanager
def recording(program, env, *arguments):
    """`venue record` on the program's agent, with a shell that has `env`."""
    venue = program.venue
    shell = {key: value for key, value in venue.env.items() if not key.startswith(("OPENAI", "ANTHROPIC"))}
    command = [VENUE, "record", "--agent", program.name, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=shell | env, cwd=venue.home, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def finished(process):
    """Its status, output and messages."""
    output, messages = process.communicate(timeout=120)
    return process.returncode, output, messages
