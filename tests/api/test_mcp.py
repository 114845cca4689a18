import asyncio
import json

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agents import jsontext

ECHO = "v/test/ops/echo"


def rpc(venue, method, params=None, **headers):
    message = {"jsonrpc": "2.0", "id": 1, "method": method} | ({"params": params} if params else {})
    return venue.post("/mcp", message, headers={"Content-Type": "application/json", **headers})


def call(venue, tool, arguments):
    return rpc(venue, "tools/call", {"name": tool, "arguments": arguments}).json()["result"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_and_calls_the_three_tools(venue, mode):
    agent = venue.agent(llmOperation="v/test/ops/toolllm", tools=[ECHO])
    ref = venue.load([{"role": "user", "content": "Hi \ud83d"}, {"role": "assistant", "content": "Hello"}])

    async def use():
        headers = {"Authorization": f"Bearer {venue.token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{venue.url}/mcp", http_client=http), mode=mode) as client,
        ):
            reply = {"toolCalls": [{"name": "test_echo", "arguments": {"x": 1}}]}
            return (
                {tool.name: tool.input_schema for tool in (await client.list_tools()).tools},
                await client.call_tool("agent_step", {**ref, "assistant": reply}),
                await client.call_tool("agent_query", {"agentId": agent, "message": "hi"}),
                await client.call_tool("agent_compact_session", {**ref, "summary": "Greetings."}),
            )

    schemas, step, query, compact = asyncio.run(use())
    assert schemas["agent_step"]["required"] == ["agentId", "assistant"]
    assert list(schemas["agent_query"]["properties"]) == ["agentId", "message", "sessionId", "includeSteps"]
    assert schemas["agent_compact_session"]["required"] == ["agentId", "sessionId", "summary"]
    assert step.structured_content["next"]["messages"][0]["content"] == "Hi \ufffd"
    assert json.loads(step.content[0].text)["next"]["messages"][0]["content"] == "Hi \ud83d"
    assert (query.content[0].text, query.structured_content) == ('Tool returned: {"echo":"hi"}', None)
    assert compact.structured_content["archivedTurns"] == 2


def test_awkward_arguments_arrive_exactly(venue):
    arguments = {"z": 2**70, "a": "cut \ud83d", "nul": "\0"}
    assert call(venue, "test_echo", arguments)["content"][0]["text"] == jsontext.dumps(arguments)


@pytest.mark.parametrize("tool", ["agent_step", "agent_query", "agent_compact_session"])
def test_a_failed_operation_is_a_tool_error_that_names_the_field(venue, tool):
    result = call(venue, tool, {"input": "your input here"})
    assert result["isError"] is True
    assert "agentId is required" in result["content"][0]["text"]


def test_protocol_errors_have_their_codes(venue):
    assert rpc(venue, "tools/call", {"name": "nothing"}).json()["error"]["code"] == -32602
    assert rpc(venue, "no/such").json()["error"]["code"] == -32601
    assert venue.post("/mcp", b"{").json()["error"]["code"] == -32700
    assert venue.post("/mcp", [], headers={"Content-Type": "application/json"}).status_code == 400
    assert venue.http.get("/mcp").status_code == 405


def test_a_notification_is_accepted_with_no_body(venue):
    message = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    response = venue.post("/mcp", message, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.content) == (202, b"")


def test_a_client_that_takes_only_a_stream_gets_one_event(venue):
    response = rpc(venue, "ping", Accept="text/event-stream")
    assert response.headers["content-type"] == "text/event-stream"
    assert json.loads(response.text.removeprefix("event: message\ndata: "))["result"] == {}


@pytest.mark.parametrize("accept", [None, "*/*", "application/json", "text/event-stream"])
def test_a_tool_is_called_with_no_handshake_whatever_the_client_accepts(venue, accept):
    params = {"name": "test_echo", "arguments": {"x": 1}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    request = venue.http.build_request("POST", "/mcp", json=message, headers={"Accept": accept or ""})
    if accept is None:
        del request.headers["Accept"]
    response = venue.http.send(request)
    streamed = accept == "text/event-stream"
    assert response.headers["content-type"] == (accept if streamed else "application/json")
    answer = json.loads(response.text.removeprefix("event: message\ndata: " * streamed))
    assert answer["result"]["structuredContent"] == {"x": 1}
