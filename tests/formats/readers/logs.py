"""Builders of small logs, in the shapes that each program writes."""

import json

TIME = "2026-03-01T10:00:00.000Z"
MILLISECONDS = 1772359200000
SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}}}
# The conversation that most tests tell, and what each of its replies used.
TOLD = ["user: Tides?", "assistant: Looking. tide()", "tool: noon", "assistant: At noon."]
TOKENS = {"input": 1000, "output": 50, "total": 1050, "cacheRead": 800}
TWICE = {key: 2 * count for key, count in TOKENS.items()}
CHAT_USAGE = {"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 800}}


def text(words):
    return {"type": "text", "text": words}


def tool_use(call_id, name="tide", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def chat_messages():
    call = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": '{"port":"Oslo"}'}}
    return [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Tides?"},
        {"role": "assistant", "content": "Looking.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "noon"},
        {"role": "assistant", "content": "At noon."},
    ]


def chat_response(message):
    return {"model": "gpt", "usage": CHAT_USAGE, "choices": [{"message": message, "finish_reason": "stop"}]}


def item(role, words):
    part = {"type": "output_text" if role == "assistant" else "input_text", "text": words}
    return {"type": "message", "role": role, "content": [part]}


def items():
    return [
        item("user", "Tides?"),
        item("assistant", "Looking."),
        {"type": "function_call", "call_id": "c1", "name": "tide", "arguments": '{"port":"Oslo"}'},
        {"type": "function_call_output", "call_id": "c1", "output": "noon"},
        item("assistant", "At noon."),
    ]


class Claude:
    """Each method adds a row after the one before, unless given a `parentUuid`, and returns its id."""

    def __init__(self, **shared):
        self.rows, self.latest = [], None
        self.shared = {"sessionId": "s", "cwd": "/app", "isSidechain": False, "timestamp": TIME, **shared}

    def row(self, kind, **fields):
        uuid = f"{self.shared['sessionId']}{len(self.rows)}"
        self.rows.append({"type": kind, "uuid": uuid, "parentUuid": self.latest, **self.shared, **fields})
        self.latest = uuid
        return uuid

    def user(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def reply(self, reply_id, block, output=50, **fields):
        usage = {"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": output}
        message = {"id": reply_id, "role": "assistant", "model": "claude", "content": [block], "usage": usage}
        return self.row("assistant", message=message, **fields)

    def result(self, call_id, content, **fields):
        return self.user([{"type": "tool_result", "tool_use_id": call_id, "content": content}], **fields)

    def compact(self, summary, **metadata):
        self.row("system", subtype="compact_boundary", parentUuid=None, compactMetadata=metadata)
        return self.user(summary, isCompactSummary=True)

    def tell(self):
        self.user("Tides?")
        self.reply("m1", text("Looking."), output=1)
        self.reply("m1", tool_use("c1", port="Oslo"))
        self.result("c1", "noon")
        self.reply("m2", text("At noon."))
        return self


def codex_line(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def codex_item(payload):
    return codex_line("response_item", **payload)


def codex_count(replies):
    totals = {
        "input_tokens": 1000 * replies,
        "cached_input_tokens": 800 * replies,
        "output_tokens": 50 * replies,
    }
    return codex_line("event_msg", type="token_count", info={"total_token_usage": totals})


def codex():
    asked, looking, call, result, answer = map(codex_item, items())
    return [
        codex_line("session_meta", id="s", base_instructions={"text": "Be brief."}),
        codex_line("turn_context", model="gpt", effort="low"),
        asked,
        codex_line("event_msg", type="user_message", message="Tides?"),
        codex_line("event_msg", type="token_count", info=None),
        *(looking, call, codex_count(1), result, codex_count(1), answer, codex_count(2)),
    ]


def langchain_messages():
    usage = {"input_tokens": 1000, "output_tokens": 50, "input_token_details": {"cache_read": 800}}
    reply = {"type": "ai", "usage_metadata": usage, "response_metadata": {"model_name": "gpt"}}
    call = {"id": "c1", "name": "tide", "args": {"port": "Oslo"}}
    return [
        {"type": "human", "id": "0", "content": "Tides?"},
        {
            **reply,
            "id": "1",
            "content": [text("Looking."), tool_use("c1", port="Oslo")],
            "tool_calls": [call],
        },
        {"type": "tool", "id": "2", "content": "noon", "tool_call_id": "c1"},
        {**reply, "id": "3", "content": "At noon."},
    ]


def snapshot(messages, second):
    config = {"configurable": {"thread_id": "t"}}
    tasks = [{"result": {"messages": messages[-1:]}}]
    return {
        "values": {"messages": messages},
        "next": [],
        "config": config,
        "metadata": {},
        "created_at": f"2026-03-01T10:00:0{second}",
        "parent_config": None,
        "tasks": tasks,
    }


def langgraph_history():
    told = langchain_messages()
    summary = {
        "type": "human",
        "id": "s",
        "content": "Gist.",
        "additional_kwargs": {"lc_source": "summarization"},
    }
    states = [told[:1], told[:3], [summary, *told[1:3]], [summary, *told[1:]]]
    return [snapshot(messages, second) for second, messages in enumerate(states)][::-1]


def langsmith_runs():
    told = langchain_messages()

    def run(number, kind, inputs, outputs):
        return {
            "id": f"r{number}",
            "trace_id": "r0",
            "parent_run_id": "r0" if number else None,
            "run_type": kind,
            "name": "tide",
            "start_time": f"2026-03-01T10:00:0{number}",
            "inputs": inputs,
            "outputs": outputs,
        }

    def model(number, size):
        prompt = [{"type": "system", "content": "Be brief."}, *told[:size]]
        return run(number, "llm", {"messages": [prompt]}, {"generations": [[{"message": told[size]}]]})

    root = run(0, "chain", {"messages": told[:1]}, {"messages": told})
    return [root, model(1, 1), run(2, "tool", {"port": "Oslo"}, {"output": told[2]}), model(3, 3)]


def pydantic_messages():
    def request(**part):
        return {"kind": "request", "instructions": "Be brief.", "parts": [{"timestamp": TIME, **part}]}

    def response(words, *parts):
        usage = {"input_tokens": 1000, "output_tokens": 50, "cache_read_tokens": 800}
        parts = [{"part_kind": "text", "content": words}, *parts]
        return {"kind": "response", "parts": parts, "usage": usage, "model_name": "gpt"}

    call = {"tool_name": "tide", "tool_call_id": "c1"}
    return [
        request(part_kind="user-prompt", content="Tides?"),
        response("Looking.", {"part_kind": "tool-call", "args": '{"port":"Oslo"}', **call}),
        request(part_kind="tool-return", content="noon", **call),
        response("At noon."),
    ]


def openhands_events():
    def action(call_id, *thought):
        call = {"tool_name": "tide", "tool_call_id": call_id, "tool_call": {"arguments": '{"port": "Oslo"}'}}
        return {"kind": "ActionEvent", "llm_response_id": "r", "thought": thought, **call}

    def message(role, words):
        return {"kind": "MessageEvent", "llm_message": {"role": role, "content": [text(words)]}}

    events = [
        {"kind": "SystemPromptEvent", "system_prompt": text("Be brief."), "tools": [{"title": "tide"}]},
        message("user", "Tides?"),
        action("c1", text("Looking.")) | {"reasoning_content": "Hmm."},
        action("c2"),
        {"kind": "ObservationEvent", "tool_call_id": "c1", "observation": {"content": [text("noon")]}},
        {"kind": "AgentErrorEvent", "tool_call_id": "c2", "error": "no tide"},
        message("assistant", "At noon."),
        {"kind": "PauseEvent"},
        {"kind": "Condensation", "summary": "Gist.", "forgotten_event_ids": ["2", "3", "4", "5"]},
    ]
    return [{"id": str(n), "source": "agent", "timestamp": TIME, **event} for n, event in enumerate(events)]


def trajectory():
    reply = {
        "source": "agent",
        "metrics": {"prompt_tokens": 1000, "completion_tokens": 50, "cached_tokens": 800},
    }
    calls = [{"tool_call_id": "c1", "function_name": "tide", "arguments": {"port": "Oslo"}}]
    steps = [
        {"source": "system", "message": "Be brief."},
        {"source": "user", "message": "Tides?"},
        {
            **reply,
            "message": "Looking.",
            "tool_calls": calls,
            "observation": {"results": [{"content": "noon"}]},
        },
        {**reply, "message": "At noon."},
    ]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "harbour", "model_name": "gpt"}, "steps": steps}


def span(number, attributes, parent=None, trace=1):
    def typed(value):
        return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}

    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "work",
        "startTimeUnixNano": str((MILLISECONDS + number * 10) * 10**6),
        "endTimeUnixNano": str((MILLISECONDS + number * 10 + 5) * 10**6),
        "attributes": [{"key": key, "value": typed(value)} for key, value in attributes.items()],
    }


def traces(*spans):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "harbour"}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def _flattened(prefix, value):
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, inner in pairs for k, v in _flattened(f"{prefix}.{key}", inner).items()}
    return {prefix: value}


def openinference(prompt, reply):
    def spelled(message):
        return {
            "message": {**message, "tool_calls": [{"tool_call": c} for c in message.get("tool_calls", ())]}
        }

    counts = {"prompt": 1000, "completion": 50, "prompt_details.cache_read": 800}
    facts = {
        "input_messages": [*map(spelled, prompt)],
        "output_messages": [spelled(reply)],
        "token_count": counts,
    }
    return {"openinference.span.kind": "LLM", **_flattened("llm", facts | {"model_name": "gpt"})}


GENAI = {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt",
    **_flattened("gen_ai.usage", {"input_tokens": 1000, "output_tokens": 50, "cache_read.input_tokens": 800}),
}


def genai(prompt, reply):
    def spelled(message):
        parts = [{"type": "text", "content": message["content"]}]
        if message["role"] == "tool":
            parts = [
                {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
            ]
        parts += [
            {"type": "tool_call", "id": c["id"], **c["function"]} for c in message.get("tool_calls", ())
        ]
        return {"role": message["role"], "parts": parts}

    return GENAI | {
        "gen_ai.input.messages": json.dumps([*map(spelled, prompt)]),
        "gen_ai.output.messages": json.dumps([spelled(reply)]),
    }


def older_genai(prompt, reply):
    return GENAI | _flattened("gen_ai", {"prompt": prompt, "completion": [reply]})


def whole_values(prompt, reply):
    values = {
        "input.value": json.dumps({"messages": prompt}),
        "output.value": json.dumps(chat_response(reply)),
    }
    return GENAI | values


def agent_spans(convention=genai):
    told = chat_messages()
    tool = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "tide",
        "gen_ai.tool.call.result": "noon",
    }
    return [
        span(1, {}),
        span(2, convention(told[:2], told[2]), parent=1),
        span(3, tool, parent=1),
        span(4, convention(told[:4], told[4]), parent=1),
    ]
