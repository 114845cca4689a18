import asyncio
import json

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agents.api.debug import fitting
from tests.support.turns import FARE, exchange, stored, user


def answer(venue, tool, **arguments):
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    response = venue.post("/mcp/debug", message, headers={"Content-Type": "application/json"})
    assert len(response.text) < 20_000
    return response.json()["result"]


def use(venue, tool, **arguments):
    result = answer(venue, tool, **arguments)
    assert not result["isError"], result
    assert result["structuredContent"]["url"].startswith(venue.url)
    return result["structuredContent"]


def long_log():
    messages = []
    for n in range(750):
        call = {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": "fare", "arguments": json.dumps({"n": n})},
        }
        told = "Error: timetable ZX-9 is missing" if n == 400 else f"{n} pounds. " * 100
        messages += [
            {"role": "user", "content": f"Fare {n}?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": told},
            {"role": "assistant", "content": "I could not find it." if n == 400 else f"It is {n}."},
        ]
    return {"messages": messages}


def test_a_whole_investigation_on_three_thousand_turns(venue, tmp_path):
    (tmp_path / "log.json").write_text(json.dumps(long_log()))
    (imported,) = use(venue, "import", path=str(tmp_path / "log.json"), agent="ferries")["sessions"]
    ref = {key: imported[key] for key in ("agentId", "sessionId")}
    assert use(venue, "outline", agentId="ferries")["sessions"][0]["size"] == 3000
    assert use(venue, "findings", **ref)["contextTokens"]["parts"][-1]["name"] == "tool"

    (hit,) = use(venue, "search", query="zx-9", agentId="ferries")["hits"]
    at = hit["index"] - 1
    assert use(venue, "outline", **ref, start=at, limit=100)["turns"][0]["text"] == '→ fare {"n":400}'
    assert "{+Fare 400?+}" in [each["words"] for each in use(venue, "diff", **ref, index=at)["differences"]]

    reply = json.loads(use(venue, "read_turn", **ref, index=at)["json"])
    first = use(
        venue, "step", **ref, at=at, assistant={"toolCalls": reply["toolCalls"]}, results={"c400": "7 pounds"}
    )
    assert (first["calls"][0]["source"], first["nextPrompt"]["messages"]) == ("given", at + 2)
    second = use(venue, "step", after=first["jobId"], assistant="It is 7.")
    fork = use(venue, "fork", agentId="ferries", jobId=second["jobId"])

    compared = use(venue, "compare", agentId="ferries", sessionId=fork["sessionId"])
    assert compared["partsAt"] == hit["index"]
    assert [row["right"]["text"] for row in compared["rows"] if row["state"] == "changed"] == [
        "7 pounds",
        "It is 7.",
    ]
    assert use(venue, "outline", **ref)["size"] == 3000


def test_the_official_client_gets_instructions_and_at_most_twelve_annotated_tools(venue):
    async def listed():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {venue.token}"}, trust_env=False) as http,
            Client(streamable_http_client(f"{venue.url}/mcp/debug", http_client=http)) as client,
        ):
            return client.instructions, (await client.list_tools()).tools

    instructions, tools = asyncio.run(listed())
    assert len(tools) <= 12 and all(tool.annotations.read_only_hint is not None for tool in tools)
    assert [tool.name for tool in tools if f"`{tool.name}`" not in instructions] == []


def test_large_values_are_cut_and_can_be_fetched_in_full(venue):
    big = '"\\\n' * 6000
    ref = stored(venue, [user("go"), *exchange("a", "read", {}, big)])
    stepped = use(venue, "step", **ref, at=1, assistant={"toolCalls": [{"name": "read"}]})
    assert stepped["shortened"]

    def whole(tool, **arguments):
        text, piece = "", {"next": 0}
        while "next" in piece:
            piece = use(venue, tool, **arguments, offset=piece["next"])
            text += piece["json"]
        return json.loads(text)

    assert whole("read_turn", **ref, index=2, characters=50_000)["content"] == big
    assert whole("job", jobId=stepped["jobId"])["calls"][0]["result"] == big


@pytest.mark.parametrize(
    "value",
    ["\0" * 99_999, [["x" * 999] * 99] * 99, {f"k{n}" * 99: {"a": "b" * 99} for n in range(999)}],
    ids=range(3),
)
def test_any_result_is_made_to_fit(value):
    fitted = fitting.fitted({"output": value, "url": "http://localhost/" + "a" * 300})
    assert fitting.fits(fitted) and len(fitted["url"]) > 300 and fitted["shortened"]


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("read_turn", {"index": 9}, "index must be from 0 to 3"),
        ("read_turn", {}, "index is required"),
        ("outline", {"limit": "many"}, "limit must be an integer"),
        ("step", {"assistant": "x", "after": "00"}, "Job 00 not found"),
        ("step", {"assistant": "x", "at": 99}, "at must be from 0 to 4"),
        ("diff", {"verbose": True}, "verbose is not an argument of diff"),
    ],
)
def test_bad_arguments_are_tool_errors_that_name_the_field(venue, tool, arguments, message):
    result = answer(venue, tool, **stored(venue, FARE), **arguments)
    assert result["isError"] and message in result["content"][0]["text"]


def test_slow_work_returns_a_job_that_can_be_read_and_cancelled(venue):
    agent = venue.agent(tools=["v/test/ops/delay"])
    call = {"name": "test_delay", "arguments": {"delay": 60_000, "operation": "v/test/ops/echo"}}
    started = use(venue, "step", agentId=agent, assistant={"toolCalls": [call]}, waitSeconds=0)
    later = use(venue, "job", jobId=started["jobId"], waitSeconds=0)
    cancelled = use(venue, "job", jobId=started["jobId"], cancel=True)
    assert [each["status"] for each in (started, later, cancelled)] == ["STARTED", "STARTED", "CANCELLED"]
    assert venue.http.get(started["url"], follow_redirects=True).status_code == 200


def test_a_chain_keeps_its_task_until_that_is_resolved(venue):
    agent = venue.agent(tools=["v/test/ops/echo"])
    first = use(venue, "step", agentId=agent, task="Count.", assistant={"toolCalls": [{"name": "test_echo"}]})
    second = use(venue, "step", after=first["jobId"], assistant='complete_task {"result": 4}')
    assert second["terminal"] == {"status": "complete", "value": 4}
    again = {"toolCalls": [{"name": "complete_task", "arguments": {"result": 5}}]}
    third = use(venue, "step", after=second["jobId"], assistant=again)
    assert third["calls"][0]["result"] == "Error: there is no open task"


def test_the_system_prompt_and_the_tools_can_be_read(venue):
    tools = [{"type": "function", "function": {"name": "fare", "description": "A fare."}}]
    ref = venue.load({"messages": [{"role": "system", "content": "Sell."}, user("hi")], "tools": tools})
    system, listed = (
        use(venue, "read_turn", **ref, index=0, part=part)["json"] for part in ("system", "tools")
    )
    assert (json.loads(system), json.loads(listed)[0]["description"]) == ("Sell.", "A fare.")
