"""One conversation in every format, as the records of a file."""

from tests.formats.readers import logs


def _anthropic():
    messages = [row["message"] for row in logs.Claude().tell().rows]
    messages[1:3] = [{**messages[2], "content": [logs.text("Looking."), *messages[2]["content"]]}]
    return {
        "system": "Be brief.",
        "messages": messages,
        "tools": [{"name": "tide", "input_schema": logs.SCHEMA}],
    }


def _covia():
    call = {"id": "c1", "name": "tide", "arguments": {"port": "Oslo"}}
    return [
        {"role": "user", "content": "Tides?", "caller": "did:key:a"},
        {"role": "assistant", "content": "Looking.", "toolCalls": [call], "tokens": logs.TOKENS},
        {"role": "tool", "id": "c1", "name": "tide", "content": "noon"},
        {"role": "assistant", "content": "At noon.", "tokens": logs.TOKENS},
    ]


def _constructed(message):
    name = {"human": "HumanMessage", "ai": "AIMessageChunk", "tool": "ToolMessage"}[message["type"]]
    return {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", "schema", "messages", name],
        "kwargs": message,
    }


def _busy_claude():
    log = logs.Claude().tell()
    answer = log.latest
    log.user("Abandoned")
    log.user("Delegate", parentUuid=answer)
    call = log.reply("m3", logs.tool_use("c2", "Task", prompt="Dig"))
    log.user("Dig", isSidechain=True, parentUuid=None)
    log.reply("m4", logs.text("Dug."), isSidechain=True)
    result = log.result("c2", "Dug.", parentUuid=call)
    log.compact("Gist.", preservedSegment={"headUuid": call, "tailUuid": result})
    log.row(
        "attachment", attachment={"type": "date"}, rendered=[{"content": "Monday"}], renderedRole="system"
    )
    snapshot = {"type": "prompt_snapshot", "systemPrompt": ["Old."], "tools": [{"schema": {"name": "a"}}]}
    log.row("attachment", attachment=snapshot)
    log.rows.append(
        {"type": "api-request-shape", "shapeHash": "h", "shape": {"system": [logs.text("Be brief.")]}}
    )
    log.rows.append({"type": "api-request", "id": "r", "shapeHash": "h", "params": {"model": "claude"}})
    log.reply("m5", logs.text("Done."), requestRef="r")
    return log.rows


def _busy_codex():
    history = [logs.item("user", "Tides?"), logs.item("developer", "Rules."), {"type": "compaction"}]
    return [
        *logs.codex(),
        logs.codex_item(logs.item("user", "Abandoned")),
        logs.codex_line("event_msg", type="thread_rolled_back", num_turns=1),
        logs.codex_line("compacted", message="", replacement_history=history),
        logs.codex_item(logs.item("user", "And later?")),
    ]


# By name: the format, and the records. Each of these tells `logs.TOLD`.
PLAIN = {
    "chat request": ("openai-chat", [{"model": "gpt", "messages": logs.chat_messages()}]),
    "chat lines": ("openai-chat", logs.chat_messages()),
    "chat exchange": (
        "openai-chat",
        [
            {
                "request": {"messages": logs.chat_messages()[:4]},
                "response": logs.chat_response(logs.chat_messages()[4]),
            }
        ],
    ),
    "responses request": ("openai-responses", [{"model": "gpt", "input": logs.items()}]),
    "agents input list": ("openai-responses", [logs.items()]),
    "agents run state": (
        "openai-responses",
        [{"original_input": "Tides?", "generated_items": [{"raw_item": item} for item in logs.items()[1:]]}],
    ),
    "responses lines": ("openai-responses", logs.items()),
    "codex": ("openai-responses", logs.codex()),
    "anthropic": ("anthropic", [_anthropic()]),
    "claude code": ("claude-code", logs.Claude().tell().rows),
    "langchain flat": ("langchain", [logs.langchain_messages()]),
    "langchain dicts": ("langchain", [[{"type": m["type"], "data": m} for m in logs.langchain_messages()]]),
    "langchain constructors": ("langchain", [[*map(_constructed, logs.langchain_messages())]]),
    "langgraph state": ("langchain", [logs.snapshot(logs.langchain_messages(), 0)]),
    "langgraph state tuple": ("langchain", [[*logs.snapshot(logs.langchain_messages(), 0).values()]]),
    "langgraph values": (
        "langchain",
        [{"messages": logs.langchain_messages()[:size]} for size in (1, 2, 3, 4)],
    ),
    "langsmith": ("langsmith", logs.langsmith_runs()),
    "langsmith tree": ("langsmith", [{**logs.langsmith_runs()[0], "child_runs": logs.langsmith_runs()[1:]}]),
    "pydantic": ("pydantic-ai", [logs.pydantic_messages()]),
    "pydantic lines": ("pydantic-ai", logs.pydantic_messages()),
    "atif": ("atif", [logs.trajectory()]),
    **{
        convention.__name__: ("otlp", [logs.traces(span) for span in logs.agent_spans(convention)])
        for convention in (logs.openinference, logs.genai, logs.older_genai, logs.whole_values)
    },
    "covia": ("covia", [{"entries": _covia(), "contextStart": 0}]),
    "venue": ("venue", [{"format": "venue", "version": 1, "session": {"conversation": _covia()}}]),
}

RECORDS = {name: records for name, (_, records) in PLAIN.items()} | {
    "busy claude code": _busy_claude(),
    "openhands": logs.openhands_events(),
    "slurped claude code": [_busy_claude()],
    "busy codex": _busy_codex(),
    "langgraph history": [logs.langgraph_history()],
    "covia compaction": [[{"summary": "Gist.", "turns": 4, "kept": [3], "items": _covia()}]],
}
