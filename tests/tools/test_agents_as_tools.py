import threading

import pytest

from tests.support.server import wait_for

STUB = {"llmOperation": "v/ops/langchain/openai", "model": "stub"}
PARROT = {"llmOperation": "v/test/ops/llm"}


def test_an_agent_asks_another_and_leaves_no_trace_in_it(tooled, step):
    other = tooled.agent(**PARROT)
    assert step([f"g/{other}"], f"ask_{other}", {"message": "hi"})["result"] == "hi"
    assert step(["v/ops/agent/query"], "agent_query", {"agentId": other, "message": "hi"})["result"] == "hi"
    assert tooled.run("agent/sessions", agentId=other)["total"] == 0


def test_the_model_cannot_swap_the_agent_that_it_was_given(tooled, step):
    given, other = tooled.agent(**PARROT), tooled.agent()
    assert step([f"g/{given}"], f"ask_{given}", {"agentId": other, "message": "hi"})["result"] == "hi"


def test_a_missing_agent_is_unavailable(tooled):
    shown = tooled.run("agent/context", agentId=tooled.agent(tools=["g/nobody"]))["palette"]
    assert shown["unavailable"] == [{"operation": "g/nobody", "reason": "Agent nobody not found"}]


def test_asking_needs_both_caps(tooled, step):
    other = tooled.agent(**PARROT)
    both = [{"with": "v/ops/agent/query", "can": "invoke"}, {"with": f"g/{other}", "can": "agent/message"}]
    for caps, result in (
        (both, "hi"),
        (both[:1], "Error: Capability denied"),
        (both[1:], "Error: Capability"),
    ):
        assert step([f"g/{other}"], f"ask_{other}", {"message": "hi"}, caps=caps)["result"].startswith(result)


def test_an_agent_cannot_lift_its_own_caps(tooled, step):
    call = step(["v/ops/agent/update"], "agent_update", {"agentId": tooled.agent(), "config": {"caps": None}})
    assert call["result"].startswith("Error: An agent may query, chat, message and request")


def relaying(tool, arguments):
    """A model that calls the tool once, and then repeats its result."""

    def answer(body):
        results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
        call = {"id": "c1", "name": tool, "arguments": arguments(body)}
        return results[-1] if results else {"toolCalls": [call]}

    return answer


def test_an_agent_that_asks_itself_stops_at_the_depth_limit(tooled, model):
    model.requests.clear()
    model.answer = relaying("ask_echo", lambda body: {"message": "again"})
    tooled.run("agent/create", agentId="echo", config={**STUB, "tools": ["g/echo"]})
    assert "only 2 deep (limits.agent_depth" in tooled.run("agent/query", agentId="echo", message="go")
    assert len(model.bodies) == 2 * 3


@pytest.mark.parametrize("op", ["chat", "message"])
def test_depth_is_carried_through_live_cycles(tooled, model, op):
    def to_next(body):
        return {"agentId": f"{op}{int(body['model']) + 1}", "message": "pass it on"}

    model.answer = relaying(f"agent_{op}", to_next)
    for place in range(4):
        config = {**STUB, "model": str(place), "tools": [f"v/ops/agent/{op}"]}
        tooled.run("agent/create", agentId=f"{op}{place}", config=config)
    tooled.run("agent/chat", agentId=f"{op}0", message="go")
    wait_for(lambda: "only 2 deep" in str(tooled.run("agent/session-read", agentId=f"{op}2")))
    assert tooled.run("agent/history", agentId=f"{op}3") == {"found": False}


def test_a_question_that_times_out_is_cancelled(tooled, model, step):
    released = threading.Event()
    model.answer = lambda body: released.wait(30) and "late"
    other = tooled.agent(**STUB)
    call = step([f"g/{other}"], f"ask_{other}", {"message": "hi"}, toolCallTimeoutMs=1000)
    released.set()
    assert "timed out" in call["result"]
    inner = tooled.get(f"/api/v1/jobs/{tooled.get('/api/v1/jobs', limit=1)['items'][0]}")
    assert (inner["op"], inner["status"]) == ("v/ops/agent/query", "CANCELLED")
