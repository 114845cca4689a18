"""A goaltree agent that judges a release. It opens a subgoal, and must complete with a typed verdict."""

import re
from typing import Any

from agents.demo.scripts import read, reply, said_by, values_read
from agents.demo.seeding import converse, run, stock
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn, result_of
from agents.ops.models import scripted

_MODEL = "v/demo/ops/planner"
_CLEAR = "No blockers."

_WORKSPACE = {
    "w/releases/2.4": {
        "changes": ["Saved baskets", "Faster search", "New payment provider"],
        "checks": {"unit tests": "passed", "checkout load test": "failed", "accessibility": "passed"},
        "incidents": {"INC-212: duplicate charges on retry": "open", "INC-208: slow images": "resolved"},
    },
    "w/releases/2.3": {
        "changes": ["Gift cards"],
        "checks": {"unit tests": "passed", "checkout load test": "passed", "accessibility": "passed"},
        "incidents": {},
    },
}

_VERDICT = {
    "type": "object",
    "properties": {
        "ship": {"type": "boolean", "description": "Whether the release can go out."},
        "blockers": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["ship", "blockers"],
    "additionalProperties": False,
}

_CONFIG = {
    "operation": "v/ops/goaltree/chat",
    "llmOperation": _MODEL,
    "model": "scripted",
    "systemPrompt": "You decide whether a release can ship. Have a subgoal audit it, then give your verdict.",
    "tools": ["subgoal", "v/ops/covia/read"],
    "caps": [{"with": "w/releases", "can": "crud/read"}],
    "outputs": {"complete": {"schema": _VERDICT}},
}


async def add(name: str) -> dict[str, Any]:
    await stock(_WORKSPACE)
    await run("agent/create", agentId=name, config=_CONFIG)
    return {
        "sessionId": await converse(name, "Can release 2.4 ship?", "Can release 2.4 ship today?"),
        "at": 3,
        "title": "What if the output is malformed?",
        "text": "Set blockers to none and choose “Step” to see the harness reject it. Then “Ask” whether"
        " release 2.3 can ship, and watch a subgoal run.",
    }


@scripted(_MODEL, "Demo planner model")
def planner(request: ModelRequest) -> Turn:
    """Plays the demo's release planner: it audits a release in a subgoal, then gives a typed verdict."""
    versions = re.findall(r"\d+\.\d+", " ".join(said_by(request, "user")))
    if not versions:
        return reply(request, "", ("fail", {"reason": "Name a release, such as 2.4."}))
    if any(text.startswith("[Ancestor Context]") for text in said_by(request, "system")):
        return _audit(request, f"w/releases/{versions[-1]}")
    last = next(message for message in reversed(request.messages) if message["role"] != "system")
    if last.get("name") != "subgoal" or not isinstance(audit := result_of(last), dict):
        goal = f"List whatever blocks release {versions[-1]}: failed checks and open incidents."
        return reply(request, "I will have it audited first.", ("subgoal", {"description": goal}))
    blockers = [line for line in str(audit.get("result")).splitlines() if line != _CLEAR]
    return reply(request, "", ("complete", {"ship": not blockers, "blockers": blockers}))


def _audit(request: ModelRequest, path: str) -> Turn:
    release = values_read(request).get(path)
    if release is None:
        return reply(request, "", read(path))
    if not release:
        return reply(request, f"Nothing is recorded at {path}")
    states = {**release.get("checks", {}), **release.get("incidents", {})}
    blockers = [f"{name} ({state})" for name, state in states.items() if state in ("failed", "open")]
    return reply(request, "\n".join(blockers) or _CLEAR)
