"""Each provider's rules for a request body, stated apart from the code that is meant to obey them."""

import json
import re
from collections.abc import Iterator
from functools import cache

from pydantic import TypeAdapter


def check(name, body):
    assert not re.search("[\ud800-\udfff]|\\\\ud83e", json.dumps(body, ensure_ascii=False))
    {"openai-chat": _chat, "openai-responses": _responses, "anthropic": _anthropic}[name](body)


def check_types(name, body):
    _exhaust(_sdk_type(name).validate_python(body))


@cache
def _sdk_type(name):
    if name == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Params
    elif name == "openai-chat":
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Params
    else:
        from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming as Params
    return TypeAdapter(Params)


def _exhaust(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict | list | Iterator):
        for inner in value.values() if isinstance(value, dict) else value:
            _exhaust(inner)


def _check_tools(names, offered, longest):
    assert len(offered) == len(set(offered))
    assert all(re.fullmatch(f"[A-Za-z0-9_-]{{1,{longest}}}", name) for name in [*names, *offered])


def _check_ids(ids, pattern):
    assert len(ids) == len(set(ids))
    assert all(re.fullmatch(pattern, call_id) for call_id in ids)


def _chat(body):
    calls, waiting = [], set()
    for message in body["messages"]:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting
        assert message["role"] != "assistant" or message["content"] or message["tool_calls"]
        calls += message.get("tool_calls", [])
        waiting = {call["id"] for call in message.get("tool_calls", [])}
    assert not waiting
    spoken = [message["role"] for message in body["messages"] if message["role"] != "system"]
    assert spoken[0] == "user" and spoken[-1] != "assistant"
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
    _check_ids([call["id"] for call in calls], ".{1,40}")
    offered = [tool["function"]["name"] for tool in body.get("tools", [])]
    _check_tools([call["function"]["name"] for call in calls], offered, 64)


def _responses(body):
    items, calls, waiting = body["input"], [], set()
    for position, item in enumerate(items):
        if item.get("type") == "function_call":
            calls.append(item)
            waiting.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            waiting.remove(item["call_id"])
        elif item.get("type") == "reasoning":
            follower = items[position + 1]
            assert follower.get("role") == "assistant" or follower["type"] in ("function_call", "reasoning")
    assert not waiting
    assert all(isinstance(json.loads(call["arguments"]), dict) for call in calls)
    _check_ids([call["call_id"] for call in calls], ".{1,64}")
    _check_tools([call["name"] for call in calls], [tool["name"] for tool in body.get("tools", [])], 64)


def _anthropic(body):
    roles = [message["role"] for message in body["messages"]]
    assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
    calls, waiting = [], []
    for message in body["messages"]:
        blocks = _blocks(message["content"])
        results = [block for block in blocks if block["type"] == "tool_result"]
        assert blocks and blocks[: len(results)] == results
        assert sorted(result["tool_use_id"] for result in results) == sorted(call["id"] for call in waiting)
        assert all(result["content"] for result in results if result.get("is_error"))
        inner = [block for result in results if result["content"] for block in _blocks(result["content"])]
        assert all(block["text"].strip() for block in blocks + inner if block["type"] == "text")
        assert all(block["signature"] for block in blocks if block["type"] == "thinking")
        assert not any("cache_control" in block for block in blocks if block["type"] == "thinking")
        waiting = [block for block in blocks if block["type"] == "tool_use"]
        calls += waiting
    assert not waiting
    assert json.dumps(body).count('"cache_control"') <= 4
    assert all(isinstance(call["input"], dict) for call in calls)
    _check_ids([call["id"] for call in calls], "[A-Za-z0-9_-]{1,64}")
    _check_tools([call["name"] for call in calls], [tool["name"] for tool in body.get("tools", [])], 128)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
