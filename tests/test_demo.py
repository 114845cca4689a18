import pytest

from agents.runtime.registry import OPERATIONS
from tests.support.server import Server


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home"), command="demo") as server:
        yield server


def tip(demo, agent):
    state = demo.run("agent/info", agentId=agent)["state"]["tip"]
    return {"agentId": agent, "sessionId": state["sessionId"]}, state["at"]


def test_a_better_reply_turns_the_wrong_refund_into_a_replacement(demo):
    ref, at = tip(demo, "support")
    assert demo.history(ref)[at]["toolCalls"][0]["name"] == "refund"
    better = {"toolCalls": [{"name": "covia_read", "arguments": {"path": "w/policy/refunds"}}]}
    turns = demo.run("agent/step", **ref, at=at, assistant=better)["turns"]
    (reply,) = demo.run("session/sample", **ref, at=at, prior=turns, n=1)["replies"]
    assert ("warranty" in reply["content"], "toolCalls" in reply) == (True, False)


def test_the_planner_gives_a_typed_verdict(demo):
    ref, at = tip(demo, "planner")
    assert demo.run("agent/query", **ref, message="And 2.3?") == {"ship": True, "blockers": []}
    assert demo.run("agent/step", **ref, at=at, assistant='complete {"ship": "maybe"}')["calls"][0]["isError"]


def test_the_long_session_is_compacted_once(demo):
    ref, at = tip(demo, "coder")
    page = demo.run("agent/history", **ref)
    assert (page["size"] > 300, page["contextStart"]) == (True, at)


def test_every_example_input_works_on_the_demo(demo):
    examples = {path: op.example for path, op in OPERATIONS.items() if op.example is not None}
    failures = {path: demo.invoke(path, **given).get("error") for path, given in examples.items()}
    assert failures == dict.fromkeys(examples)


def test_starting_again_adds_nothing_and_overwrites_nothing(demo):
    demo.run("covia/write", path="w/releases/2.3/changes", value=["Mine"])
    demo.run("agent/delete", agentId="planner", remove=True)
    before = demo.run("agent/sessions", agentId="support")
    demo.stop()
    demo.start()
    assert demo.run("agent/sessions", agentId="support") == before
    assert demo.run("agent/sessions", agentId="planner")["total"] == 1
    assert demo.run("covia/read", path="w/releases/2.3/changes")["value"] == ["Mine"]
