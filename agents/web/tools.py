"""The index of operations, and a page for each."""

from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import demo
from agents.api.http import caller_of
from agents.errors import NotFound
from agents.runtime.registry import OPERATIONS, Operation, by_tool_name
from agents.web.kit.examples import examples
from agents.web.kit.routes import route, show

_MAIN = ("v/ops/agent/step", "v/ops/agent/query", "v/ops/agent/compact-session")
_FAMILIES = {
    "v/ops/agent/": "Agents and their sessions",
    "v/ops/session/": "Debugging a session",
    "v/ops/proxy/": "Recording and breakpoints",
    "v/ops/covia/": "The workspace",
    "v/ops/langchain/": "Providers",
    "v/ops/": "More",
    "": "Scripted models and test tools",
}
# For the required keys of an operation that gives no example of its own.
_SAMPLES: dict[str, Any] = {
    "summary": "The customer asked about orders 4502 and 4417.",
    "provider": "anthropic",
    "n": 3,
    "when": {"tool": "refund"},
    "messages": [{"role": "user", "content": "Hello"}],
    "query": "refund",
}


# What an example takes besides, by its tool.
_MORE: dict[str, dict[str, Any]] = {
    "agent_update": {"config": {"temperature": 0.2}},
    "session_compare": {"otherSessionId": "<otherSessionId>"},
    "session_handoff": {"summary": _SAMPLES["summary"]},
    "session_request": {"index": "<index>"},
    "session_supply": {
        "agentId": "<agentId>",
        "sessionId": "<sessionId>",
        "system": "You are a careful engineer.",
    },
    "session_test_summary": {"questions": ["Where is order 4502?"]},
}
# What the demo cannot give an example, by the start of its tool's name.
_NEEDS = {
    "agent_resume": "suspend the agent",
    "langchain_": "set this provider's key and name one of its models",
    "session_repair": "name a session in which session_lint finds a problem",
    "test_error": "know that it always fails",
}


@route("tools/")
def index(request: HttpRequest) -> HttpResponse:
    def family(op: Operation) -> int:
        return next(number for number, prefix in enumerate(_FAMILIES) if op.path.startswith(prefix))

    titles = list(_FAMILIES.values())
    ordered = sorted(OPERATIONS.values(), key=lambda op: (family(op), op.tool_name))
    context = {
        "main": [OPERATIONS[path] for path in _MAIN],
        "families": [(titles[number], list(ops)) for number, ops in groupby(ordered, family)],
        "mcp_url": request.build_absolute_uri("/mcp"),
    }
    return show(request, "tools/index.html", context)


@route("tools/<name>/")
def tool(request: HttpRequest, name: str) -> HttpResponse:
    if not (op := by_tool_name(name)):
        raise NotFound(f"There is no tool named {name[:100]}")
    given = _example(op, caller_of(request).user)
    needs = [need for start, need in _NEEDS.items() if name.startswith(start)]
    needs += [f"fill in {key}" for key, value in given.items() if value == f"<{key}>"]
    context = {
        "op": op,
        "needs": needs,
        "route": op.path.startswith("v/ops/") and f"/api/v1/ops/{op.path.removeprefix('v/ops/')}",
        "sides": [(side, schema, _keys(schema)) for side, schema in _schemas(op)],
    }
    return show(request, "tools/tool.html", context | examples(request, op, given))


def _schemas(op: Operation) -> list[tuple[str, dict[str, Any]]]:
    return [("Input", op.input_schema), ("Output", op.output_schema)]


def _example(op: Operation, user: str) -> dict[str, Any]:
    """An input that works on the demo. Nothing is filled in for an operation that deletes."""
    known = dict(_SAMPLES)
    if "delete" not in op.path and (tip := next(iter(demo.tips(user)), None)):
        known |= {
            "agentId": tip.session.agent.name,
            "sessionId": tip.session.sid,
            "at": tip.at,
            "index": tip.at,
        }
    missing = [key for key in op.input_schema.get("required", ()) if key not in (op.example or {})]
    return (
        {key: known.get(key, f"<{key}>") for key in missing}
        | (op.example or {})
        | _MORE.get(op.tool_name, {})
    )


def _keys(schema: dict[str, Any]) -> list[dict[str, Any]]:
    required = schema.get("required", ())
    keys = [
        {
            "name": name,
            "type": _type(shape),
            "required": name in required,
            "text": shape.get("description", ""),
        }
        for name, shape in schema.get("properties", {}).items()
    ]
    return sorted(keys, key=lambda key: not key["required"])


def _type(shape: dict[str, Any]) -> str:
    if "enum" in shape:
        return " | ".join(map(str, shape["enum"]))
    return " | ".join(map(_type, shape["anyOf"])) if "anyOf" in shape else str(shape.get("type", "any"))
