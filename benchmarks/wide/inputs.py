"""What each operation, page and command is given. One that is missing here fails the benchmark."""

import json
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from benchmarks.wide.shapes import Ref
from benchmarks.workload import rounds
from tests.support.programs import Program
from tests.support.server import Server

Json = dict[str, Any]

_CONFIG = {"operation": "v/ops/llmagent/chat", "llmOperation": "v/test/ops/llm", "tools": ["v/test/ops/echo"]}
_REPLY = {"toolCalls": [{"name": "test_echo", "arguments": {"x": 1}}]}
_PANELS = ("step", "ask", "prompt", "context", "findings", "explain", "sample")
_HELLO = {"messages": [{"role": "user", "content": "Hello"}]}


class Place:
    """A shape's session, and ways to make what a case uses up."""

    def __init__(self, venue: Server, ref: Ref) -> None:
        self.venue, self.ref = venue, ref
        venue.run("agent/update", agentId=ref["agentId"], config=_CONFIG)
        venue.run("agent/chat", agentId=ref["agentId"], message="For the timeline.")
        self.last: int = venue.run("agent/history", **ref, limit=1)["size"] - 1

    def fork(self) -> Ref:
        return self.ref | {"sessionId": self.venue.run("session/fork", **self.ref)["sessionId"]}

    def compacted(self) -> Ref:
        self.venue.run("agent/compact-session", **(ref := self.fork()), summary="Done.")
        return ref

    def unrepaired(self) -> Ref:
        unanswered = {"role": "assistant", "toolCalls": [{"id": "u", "name": "lookup", "arguments": {}}]}
        forked = self.venue.run("session/fork", **self.ref, append=[*_HELLO["messages"], unanswered])
        return self.ref | {"sessionId": forked["sessionId"]}

    def agent(self) -> Ref:
        return {"agentId": self.venue.agent(**_CONFIG)}

    def suspended(self) -> Ref:
        self.venue.run("agent/suspend", **(ref := self.agent()))
        return ref

    def file(self) -> str:
        (path := self.venue.home / f"{_name()}.json").write_text(json.dumps(_transcript()))
        return str(path)

    def held(self) -> str:
        program = Program(self.venue)
        program.stop_on("request")
        ThreadPoolExecutor(1).submit(program.post, _HELLO["messages"])
        return str(program.held()["id"])

    def job(self, op: str, **given: Any) -> str:
        return str(self.venue.invoke(op, **self.ref, **given)["id"])

    @cached_property
    def step(self) -> str:
        return self.job("agent/step", assistant=_REPLY)

    @cached_property
    def recorded(self) -> Ref:
        (program := Program(self.venue)).post(rounds(100)[:-1])
        return dict(program.latest()[0])


def _name() -> str:
    return f"n{secrets.token_hex(4)}"


def _transcript() -> Json:
    return {"messages": rounds(100, secrets.randbits(32))}


def _each(names: str, given: Any) -> Json:
    return dict.fromkeys(names.split(), given)


# The shape's agentId and sessionId are added wherever they are taken. None is for one that needs a host.
OPERATIONS: dict[str, Json | Callable[[Place], Json] | None] = {
    **_each("http/get tools/restart", None),
    **_each("agent/info agent/list agent/sessions agent/session-read agent/history agent/timeline", {}),
    **_each("agent/context agent/summarise tools/servers proxy/held", {}),
    **_each("session/breakdown session/list session/outline session/prompt session/diff", {}),
    **_each("session/findings session/setup session/export session/fork", {}),
    **_each("v/test/ops/echo v/test/ops/error", {}),
    **_each("langchain/openai langchain/openai-responses langchain/anthropic", _HELLO | {"model": "m"}),
    **_each("v/demo/ops/planner v/demo/ops/support v/test/ops/llm v/test/ops/toolllm", _HELLO),
    **_each("v/test/ops/taskllm v/test/ops/subgoalechollm", _HELLO),
    **_each("covia/write covia/append", {"path": "w/list", "value": [1]}),
    **_each("covia/read covia/list covia/delete", {"path": "w/list"}),
    **_each("session/sample session/estimate", {"message": "Go on.", "n": 2}),
    **_each("agent/chat agent/message", lambda at: at.fork() | {"message": "Go on."}),
    **_each("agent/compact-session session/compact", lambda at: at.fork() | {"summary": "Done."}),
    **_each("session/compaction session/handoff", {"summary": "Done.", "keep": 2}),
    **_each("agent/suspend agent/delete", Place.agent),
    "agent/create": lambda at: {"agentId": _name()},
    "agent/delete-session": lambda at: at.venue.load(_transcript()),
    "agent/fork": lambda at: {"sourceId": at.ref["agentId"], "agentId": _name()},
    "agent/query": {"message": "Why?"},
    "agent/rename-session": {"title": "Wide"},
    "agent/request": lambda at: at.fork() | {"input": "Go on.", "timeout": 0},
    "agent/resume": Place.suspended,
    "agent/step": {"assistant": _REPLY},
    "agent/update": {"config": _CONFIG},
    "proxy/connect": lambda at: {"agentId": _name()},
    "proxy/break": {"on": "off"},
    "proxy/release": lambda at: {"id": at.held()},
    "session/compare": lambda at: {"otherSessionId": at.fork()["sessionId"]},
    "session/explain": lambda at: {"at": at.last, "when": {"tool": "lookup"}, "maxCalls": 20},
    "session/import": lambda at: {"content": _transcript()},
    "session/import-file": lambda at: {"path": at.file()},
    "session/keep-step": lambda at: {"jobId": at.step},
    "session/lint": {"provider": "anthropic"},
    "session/repair": lambda at: at.unrepaired() | {"provider": "anthropic"},
    "session/request": lambda at: at.recorded | {"index": 99},
    "session/save-check": lambda at: {"at": at.last},
    "session/search": {"query": "lookup"},
    "session/supply": lambda at: at.recorded | {"system": "Be brief."},
    "session/test-summary": {"summary": "Done.", "questions": ["Why?"]},
    "session/turn": {"index": 2},
    "session/uncompact": Place.compacted,
    "v/test/ops/delay": {"delay": 0, "operation": "v/test/ops/echo"},
}

# Every GET is found from the URL patterns. By a part of its pattern, this gives what else it needs, for
# each time that it is asked for. None is for a stream, an outside host, and what these shapes do not hold.
PAGES: dict[str, Callable[[Place], list[Json]] | None] = {
    **_each("events/ providers/ images/ attempts/", None),
    "<session>/panels/": lambda at: [{"name": name} for name in _PANELS],
    "panels/": lambda at: [{"name": name} for name in _PANELS[:2]],
    "tools/<name>": lambda at: [{"name": "agent_step"}],
    "search/": lambda at: [{"query": "?q=lookup"}],
    "request/": lambda at: [at.recorded | {"index": 99, "query": "?index=99"}],
    "review/": lambda at: [at.compacted() | {"index": at.last + 1}],
    "held/<call>": lambda at: [{"call": at.held()}],
    "ask/<job_id>": lambda at: [{"job_id": at.job("agent/query", message="Why?")}],
    "experiments/": lambda at: [
        {"kind": "sample", "job_id": at.job("session/sample", n=2), "query": "?reply=0"}
    ],
    "timeline/": lambda at: [{"number": 1}],
    "compare/with/": lambda at: [{}],
    "compare/": lambda at: [{"query": f"?other={at.fork()['sessionId']}"}],
    "files/": lambda at: [{"which": "check"}],
}

# The forms that do more than run one operation and go to another page.
FORMS = {
    "step/": {"content": "Done."},
    "review/": {"summary": "Done."},
    "handoff/": {"summary": "Done."},
    "masked/preview/": {"format": "venue"},
}

# None is for those that `launch` and `checks` time, and those that need a Venue that is stopped.
COMMANDS: dict[str, Callable[[Place], list[str]] | None] = {
    **_each("serve demo worker move restore verify", None),
    "backup": lambda at: [_name()],
    "call": lambda at: ["session/outline", json.dumps(at.ref)],
    "export": lambda at: list(at.ref.values()),
    "import": lambda at: [at.file()],
    "prune": lambda at: ["--older-than", "1d"],
    "record": lambda at: ["--agent", _name(), "--", "true"],
    "user": lambda at: ["list"],
}
