"""A long recorded session of a coding agent, whose compaction loses the one rule that it was given."""

import random
from collections.abc import Iterator
from typing import Any

from django.db import transaction

from agents import jsontext
from agents.demo.seeding import run
from agents.formats.transcript import Setup
from agents.harness.flavours import RECORDED
from agents.harness.turns import ToolDefinition, Turn, is_record, tool_turn
from agents.harness.world import now_ms
from agents.models import Agent
from agents.models.agents import OPERATOR
from agents.store import notes, sessions
from agents.store.threads import db

_FROZEN = "billing/ledger/export_v1.py"
_MODULES = [
    f"billing/{package}/{module}.py"
    for package in ("invoices", "subscriptions", "payments", "refunds", "tax", "dunning", "reports")
    for module in ("models", "schedule", "service", "tasks", "webhooks", "views", "audit")
]
_SYSTEM = """You are a coding agent working in a Python repository.

Read a file before you edit it, and run its tests after. Keep each change small."""
_REQUEST = (
    "Replace every `datetime.utcnow()` under `billing/` with `datetime.now(UTC)` and keep the tests green."
    f" One rule: **do not touch** `{_FROZEN}`. The bank parses its output byte for byte (ticket FIN-3307)."
)
_SUMMARY = (
    "Replacing datetime.utcnow() with datetime.now(UTC) across billing/. The invoices, subscriptions,"
    " payments and refunds packages are done and their tests pass. Next: tax, dunning, reports and ledger."
)


def _tool(name: str, description: str, *keys: str) -> ToolDefinition:
    properties = {key: {"type": "string"} for key in keys}
    parameters = {"type": "object", "properties": properties, "required": list(keys)}
    return {"name": name, "description": description, "parameters": parameters}


_TOOLS = [
    _tool("search", "List the files that hold some text.", "text"),
    _tool("read_file", "Read a file.", "path"),
    _tool("edit_file", "Replace some text in a file.", "path", "old", "new"),
    _tool("run_tests", "Run the tests under a path.", "path"),
]


async def add(name: str) -> dict[str, Any]:
    await run("agent/create", agentId=name, config={"operation": RECORDED.path})
    entries = list(_measured(_story()))
    return {
        "sessionId": await db(_store, name, entries),
        "at": next(index for index, entry in enumerate(entries) if is_record(entry)),
        "title": "What did this summary lose?",
        "text": "After it, the agent edits a file that it was told to leave alone. Choose “What it dropped”"
        " to see why, and “Context” to see what fills the prompt.",
    }


@transaction.atomic
def _store(name: str, entries: list[Turn]) -> str:
    agent = Agent.objects.get(owner=OPERATOR, name=name)
    session = sessions.create(agent, title="Make billing timezone-aware", program="a script")
    notes.put_setup(session, Setup(_SYSTEM, _TOOLS, {"model": "scripted"}), 0)
    sessions.append(session, entries)
    return session.sid


def _story() -> Iterator[Turn]:
    yield {"role": "user", "content": _REQUEST}
    yield from _exchange("I will find every use first.", "search", [*_MODULES, _FROZEN], text="utcnow()")
    for number, path in enumerate(_MODULES):
        if number == 28:
            yield {"summary": _SUMMARY, "turns": 0}
            yield {"role": "user", "content": "Carry on."}
        yield from _convert(path, stumbles=number % 17 == 9)
        yield from _exchange(
            "", "run_tests", f"{9 + number % 14} passed", path=path.replace("billing", "tests")
        )
        if path.endswith("audit.py"):
            yield {"role": "assistant", "content": f"`{path.split('/')[1]}` is converted and its tests pass."}
            yield {"role": "user", "content": "Good. Next package."}
    yield from _convert(_FROZEN)
    failure = "Error: test_bank_file failed\n- 2026-12-31T23:59:59\n+ 2026-12-31T23:59:59+00:00"
    for thought in ("", "That looks flaky. Running it again.", "Once more."):
        yield from _exchange(thought, "run_tests", failure, path="tests/ledger")
    closing = f"All {len(_MODULES) + 1} files now use `datetime.now(UTC)`. One ledger test is flaky."
    yield {"role": "assistant", "content": closing}


def _convert(path: str, stumbles: bool = False) -> Iterator[Turn]:
    noun, verb = path.split("/")[1].rstrip("s"), path.split("/")[2].removesuffix(".py")
    source = (
        f'"""{noun.title()} {verb}."""\n\nfrom datetime import UTC, datetime\n\n'
        f"from billing.db import save\n\n\ndef touch_{noun}({noun}):\n"
        f"    {noun}.updated_at = datetime.utcnow()\n    return save({noun})\n"
    )
    yield from _exchange(f"Next is `{path}`.", "read_file", source, path=path)
    change = {"path": path, "old": "datetime.utcnow()", "new": "datetime.now(UTC)"}
    if stumbles:
        missed = f"Error: that text is not in {path}"
        yield from _exchange("", "edit_file", missed, **change | {"old": "dt.utcnow()"})
    yield from _exchange("", "edit_file", {"replaced": 1}, **change)


def _exchange(thought: str, tool: str, result: Any, /, **arguments: str) -> Iterator[Turn]:
    call_id = f"call_{random.getrandbits(32):08x}"
    reply: Turn = {"role": "assistant", "toolCalls": [{"id": call_id, "name": tool, "arguments": arguments}]}
    yield {**reply, "content": thought} if thought else reply
    yield tool_turn(call_id, tool, result)


def _measured(entries: Iterator[Turn]) -> Iterator[Turn]:
    """With the times and token counts that a real log would hold."""
    clock, context, seeded = now_ms() - 3_600_000, 240, random.Random(1)
    for entry in entries:
        size = len(jsontext.encode(entry)) // 4
        ms = seeded.randint(4, 900) if entry.get("role") == "tool" else seeded.randint(700, 4200)
        clock, context = clock + ms, (240 if is_record(entry) else context) + size
        if is_record(entry):
            yield {**entry, "created": clock}
        elif entry["role"] == "assistant":
            entry["tokens"] = {"input": context - size, "output": size, "total": context}
            yield {**entry, "ts": clock, "ms": ms, "model": "scripted"}
        else:
            yield {**entry, "ts": clock, "ms": ms} if entry["role"] == "tool" else {**entry, "ts": clock}
