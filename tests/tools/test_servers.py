import json

import psutil
import pytest

from tests.support.server import Refusal, wait_for
from tests.support.tool_server import PIXEL, TOOLS

LOCAL = ["v/mcp/local"]
IMAGE = {"type": "image", "mimeType": "image/png", "data": PIXEL}


def text(value):
    return {"type": "text", "text": value}


def palette(venue, *tools):
    return venue.run("agent/context", agentId=venue.agent(tools=list(tools)))["palette"]


def test_a_server_stands_for_every_page_of_its_tools(tooled):
    offered = palette(tooled, "v/mcp/local")["tools"]
    assert [(tool["name"], tool["operation"]) for tool in offered] == [(n, f"v/mcp/local/{n}") for n in TOOLS]


def test_one_tool_can_be_picked_and_renamed(step):
    call = step(
        [{"operation": "v/mcp/local/same", "name": "mirror", "description": "Mine."}], "mirror", {"a": 1}
    )
    assert call["result"] == {"a": 1}
    assert [tool["description"] for tool in call["step"]["next"]["tools"]] == [
        "Operation: v/mcp/local/same\n\nMine."
    ]


@pytest.mark.parametrize(
    ("given", "result", "failed"),
    [
        ({"content": [text("one"), text("two")]}, "one\ntwo", False),
        ({"content": [text('{"a": 1}')], "structuredContent": {"a": 1}}, {"a": 1}, False),
        ({"content": [{"type": "resource", "resource": {"uri": "note:1", "text": "hi"}}]}, "hi", False),
        ({"content": []}, "", False),
        ({"content": [text("no such order")], "isError": True}, "Error: no such order", True),
        ({"content": [], "isError": True}, "Error: the tool failed", True),
        ({"content": 7}, "Error: Tool server local failed the call: its answer is not valid MCP", True),
    ],
)
def test_each_kind_of_result_is_read(step, given, result, failed):
    call = step(LOCAL, "result", given)
    assert (call["result"], call.get("isError", False), call["source"]) == (result, failed, "live")


def test_an_image_reaches_the_turn_and_the_providers_request(tooled):
    reply = {"toolCalls": [{"name": "result", "arguments": {"content": [text("a chart"), IMAGE]}}]}
    output = tooled.run(
        "agent/step", agentId=tooled.agent(tools=LOCAL), assistant=reply, provider="anthropic"
    )
    assert output["turns"][1]["content"] == "a chart"
    assert output["turns"][1]["parts"] == [{"type": "image", "mediaType": "image/png", "data": PIXEL}]
    blocks = [block for message in output["next"]["request"]["messages"] for block in message["content"]]
    (sent,) = (block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result")
    assert sent["content"][1]["source"]["data"] == PIXEL


def test_awkward_arguments_do_not_break_the_connection(step):
    call = step(LOCAL, "same", {"big": 2**70 + 1, "half": "a\ud83e", "none": None, "nul": "\0"})
    assert call["result"] == {"big": 2**70 + 1, "half": "a\ufffd", "none": None, "nul": "\0"}


def test_a_result_past_the_limit_fails_its_call_alone(step):
    assert "The call ran, but its result is over 1 MB" in step(LOCAL, "long", {"size": 2**20})["result"]
    assert step(LOCAL, "long", {"size": 3})["result"] == "xxx"


def test_a_stray_print_is_passed_over(step):
    assert step(LOCAL, "chatter")["result"] == "spoke"


def test_a_tool_is_an_operation(tooled):
    assert tooled.run("v/mcp/local/same", a=1) == {"a": 1}
    assert tooled.invoke("v/mcp/local/same", a=1)["output"] == {"a": 1}
    assert tooled.run("v/mcp/local/result", content=[IMAGE])["parts"][0]["data"] == PIXEL
    with pytest.raises(Refusal, match=r"^sold out$"):
        tooled.run("v/mcp/local/result", content=[text("sold out")], isError=True)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("v/mcp/local", "v/mcp/NAME/TOOL"),
        ("v/mcp/local/nothing", "has no tool nothing"),
        ("v/mcp/nowhere/same", r"no tool server \[mcp.nowhere\]"),
        ("v/mcp/local/\0", "Unknown operation"),
    ],
)
def test_a_wrong_path_is_refused_by_name(tooled, path, cause):
    with pytest.raises(Refusal, match=cause):
        tooled.run(path)


def test_the_command_line_runs_a_tool_and_leaves_no_process(tooled):
    done = tooled.cli("call", "v/mcp/local/pid")
    assert (done.returncode, done.stderr) == (0, "")
    assert not psutil.pid_exists(int(json.loads(done.stdout)))


def test_a_child_gets_only_the_variables_named_for_it(tooled):
    given = json.loads(tooled.run("v/mcp/local/environment"))
    assert (given["GREETING"], given["SHOP_PASSWORD"]) == ("hello", "open-sesame")
    assert not [name for name in given if name.startswith(("VENUE", "OPENAI", "ANTHROPIC"))]


def test_caps_cover_a_server_or_one_tool(step):
    one, whole = ([{"with": path, "can": "invoke"}] for path in ("v/mcp/local/same", "v/mcp/local"))
    assert step(LOCAL, "same", caps=one)["result"] == {}
    assert step(LOCAL, "pid", caps=one)["result"].startswith("Error: Capability denied")
    assert step(LOCAL, "pid", caps=whole)["result"].isdigit()
    delay = [{"with": "v/test/ops/delay", "can": "invoke"}]
    indirect = step(
        ["v/test/ops/delay"], "test_delay", {"delay": 0, "operation": "v/mcp/local/pid"}, caps=delay
    )
    assert indirect["result"].startswith("Error: Capability denied")


def test_another_user_needs_a_grant(tooled, step):
    user = tooled.user("granted")
    assert step(LOCAL, "same", {"a": 1}, client=user)["result"] == {"a": 1}
    assert [server["name"] for server in user.run("tools/servers")["servers"]] == ["local"]
    assert "has not granted v/mcp/mortal" in palette(user, "v/mcp/mortal")["unavailable"][0]["reason"]
    for path, given in {"v/mcp/mortal/pid": {}, "tools/restart": {"name": "local"}}.items():
        with pytest.raises(Refusal) as refused:
            user.run(path, **given)
        assert refused.value.status == 403


def test_a_server_that_dies_in_a_call_fails_that_call_alone_and_comes_back(tooled, tmp_path):
    calls = [
        {"name": "tally", "arguments": {"file": str(tmp_path / "tally"), "die": True}},
        {"name": "same", "arguments": {"a": 1}},
    ]
    agent = tooled.agent(tools=["v/mcp/mortal/tally", "v/mcp/local/same"])
    cut, other = tooled.run("agent/step", agentId=agent, assistant={"toolCalls": calls})["calls"]
    assert cut["result"] == "Error: Tool server mortal stopped during the call, so its outcome is unknown"
    assert other["result"] == {"a": 1}
    assert tooled.run("v/mcp/mortal/same") == {}
    assert (tmp_path / "tally").read_text() == "ran\n"


def test_a_server_that_died_while_idle_costs_no_call(tooled):
    first = int(tooled.run("v/mcp/mortal/pid"))
    psutil.Process(first).kill()
    wait_for(lambda: not psutil.pid_exists(first))
    assert int(tooled.run("v/mcp/mortal/pid")) != first


@pytest.mark.slow
def test_a_hung_server_is_replaced(tooled, step, tmp_path):
    first = int(tooled.run("v/mcp/mortal/pid"))
    call = step(
        ["v/mcp/mortal"], "tally", {"file": str(tmp_path / "tally"), "wait": 60}, toolCallTimeoutMs=1000
    )
    assert call["result"] == "Error: tool call timed out after 1000ms"
    assert int(tooled.run("v/mcp/mortal/pid")) != first
    wait_for(lambda: not psutil.pid_exists(first))


def test_a_restart_ends_the_old_process(tooled):
    first = int(tooled.run("v/mcp/mortal/pid"))
    assert tooled.run("tools/restart", name="mortal")["reachable"]
    assert not psutil.pid_exists(first)


def test_a_changed_list_is_read_again(tooled):
    tooled.run("v/mcp/growing/grow")
    wait_for(lambda: palette(tooled, "v/mcp/growing/grown")["tools"], 10)


@pytest.mark.slow
def test_broken_servers_say_why_and_come_back_once_mended(tooled):
    shown = palette(tooled, "v/mcp/absent", "v/mcp/needy", "v/mcp/silent", "v/mcp/local/same")
    assert [tool["name"] for tool in shown["tools"]] == ["same"]
    assert [tool["reason"].split(". See")[0] for tool in shown["unavailable"]] == [
        "Tool server absent could not be started: No such file or directory: ./no-such-program",
        "Tool server needy stopped as it started: cannot sign in with [hidden]",
        "Tool server silent did not answer within 2 s",
    ]
    assert "open-sesame" not in tooled.log.read_text()
    (tooled.home / "needed").touch()
    (tooled.home / "hanging").unlink()

    def unreachable():
        return [
            server["name"] for server in tooled.run("tools/servers")["servers"] if not server["reachable"]
        ]

    wait_for(lambda: unreachable() == ["absent"])


def test_the_example_serves_python_functions(step):
    shop = ["v/mcp/shop"]
    assert step(shop, "reserve", {"item": "rope", "count": 2})["result"] == "Reserved 2 of rope"
    assert step(shop, "check_stock", {"item": "rope"})["result"] == {"inStock": 10}
    refused = step(shop, "check_stock", {"item": "ink"})
    assert refused["isError"]
    assert "We do not sell ink" in refused["result"]
