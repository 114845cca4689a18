import threading

import pytest

from tests.support.provider import Provider, failing
from tests.support.server import OWNER, Refusal, Server, wait_for

ECHO, GOALTREE = "v/test/ops/echo", "v/ops/goaltree/chat"
STUB = {"llmOperation": "v/ops/langchain/openai", "model": "stub"}

both_harnesses = pytest.mark.parametrize("operation", ["v/ops/llmagent/chat", GOALTREE])


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    with Provider() as provider, Server(tmp_path_factory.mktemp("home"), env=provider.env) as venue:
        yield venue, provider


@pytest.fixture(scope="module")
def stranger(serving):
    return serving[0].user()


@pytest.fixture
def venue(serving):
    return serving[0]


@pytest.fixture
def model(serving):
    serving[1].requests.clear()
    serving[1].answer = lambda body: "ok"
    return serving[1]


def calling(name, **arguments):
    """A model that makes one call, and then answers."""
    call = {"toolCalls": [{"id": "c", "name": name, "arguments": arguments}]}
    return lambda body: "done" if any(m["role"] == "tool" for m in body["messages"]) else call


@both_harnesses
def test_a_query_leaves_no_trace(venue, model, operation):
    agent = venue.agent(operation=operation, systemPrompt="Be brief.", **STUB)
    before = venue.run("agent/info", agentId=agent)
    assert venue.run("agent/query", agentId=agent, message="First question") == "ok"
    venue.run("agent/query", agentId=agent, message="Second")
    first, second = (request.data for request in model.requests)
    assert (b"Be brief." in first, b"First question" in first, b"First question" in second) == (1, 1, 0)
    assert venue.run("agent/info", agentId=agent) == before
    assert venue.run("agent/history", agentId=agent) == {"found": False}


def test_a_query_sees_the_session_and_an_unanswered_call_as_an_error(venue, model):
    call = {"id": "c", "type": "function", "function": {"name": "weigh", "arguments": "{}"}}
    ref = venue.load([{"role": "user", "content": "Weigh it"}, {"role": "assistant", "tool_calls": [call]}])
    venue.run("agent/update", agentId=ref["agentId"], config=STUB)
    before = venue.export(ref)
    venue.run("agent/query", agentId=ref["agentId"], sessionId="0x" + ref["sessionId"].upper(), message="So?")
    asked, _, result, question = model.bodies[0]["messages"]
    assert (asked["content"], result["content"][:6], question["content"]) == ("Weigh it", "Error:", "So?")
    assert venue.export(ref) == before


@both_harnesses
def test_steps_hold_each_model_call_and_tokens_are_summed(venue, model, operation):
    model.answer = calling("test_echo", n=7)
    agent = venue.agent(operation=operation, tools=[ECHO], systemPrompt="Standing orders", **STUB)
    job = venue.invoke("agent/query", agentId=agent, message="Count", includeSteps=True)
    first, last = job["output"]["steps"]
    assert first["reply"]["toolCalls"][0]["arguments"] == first["calls"][0]["result"] == {"n": 7}
    assert "arguments" not in first["calls"][0]
    assert (last["reply"]["content"], last["reply"]["finishReason"]) == ("done", "stop")
    assert (first["op"], first["model"]) == (STUB["llmOperation"], "stub")
    assert "Standing orders" not in str(job)
    assert job["tokens"] == job["output"]["tokens"] == {"input": 6, "output": 4, "total": 10}
    assert venue.invoke("agent/query", agentId=agent, message="Count")["tokens"]["total"] == 10


@both_harnesses
@pytest.mark.parametrize("message", ["", 0, False, {"a": [1]}])
def test_any_value_is_a_message_and_unmeasured_tokens_are_absent(venue, operation, message):
    agent = venue.agent(operation=operation, llmOperation="v/test/ops/llm")
    job = venue.invoke("agent/query", agentId=agent, message=message, includeSteps=True)
    assert (job["output"].keys(), "tokens" in job) == ({"response", "steps"}, False)


@both_harnesses
def test_tools_stay_within_the_caps(venue, model, operation):
    model.answer = calling("covia_write", path="w/forbidden", value=1)
    agent = venue.agent(operation=operation, tools=["v/ops/covia/write"], caps=[], **STUB)
    out = venue.run("agent/query", agentId=agent, message="Go", includeSteps=True)
    assert out["steps"][0]["calls"][0]["result"].startswith("Error: Capability denied")
    assert venue.run("covia/read", path="w/forbidden") == {"exists": False}


def test_a_subgoal_keeps_its_steps_under_its_call(venue):
    agent = venue.agent(operation=GOALTREE, llmOperation="v/test/ops/subgoalechollm", tools=["subgoal", ECHO])
    out = venue.run("agent/query", agentId=agent, message="Go", includeSteps=True)
    (opened,) = out["steps"][0]["calls"]
    assert (out["response"], len(out["steps"]), len(opened["frame"]["inferences"])) == ("root done", 2, 2)
    assert opened["result"] == {"status": "complete", "result": "sub done"}


def test_a_child_frame_is_not_offered_subgoals(venue, model):
    opens = calling("subgoal", description="Dig")
    model.answer = lambda body: "dug" if "[Ancestor Context]" in str(body) else opens(body)
    venue.run(
        "agent/query", agentId=venue.agent(operation=GOALTREE, tools=["subgoal", ECHO], **STUB), message=1
    )
    offered = [[tool["function"]["name"] for tool in body["tools"]] for body in model.bodies]
    assert offered == [["subgoal", "test_echo"], ["test_echo"], ["subgoal", "test_echo"]]


@pytest.mark.parametrize("form", ["{}", "g/{}", "/g/{}", OWNER + "/g/{}"])
def test_every_form_of_reference_names_the_agent(venue, form):
    agent = venue.agent(llmOperation="v/test/ops/llm")
    assert venue.run("agent/query", agentId=form.format(agent), message="hi") == "hi"


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"message": None}, "message is required"),
        ({"sessionId": "abc"}, "Invalid sessionId format"),
        ({"sessionId": "ab" * 16}, "Unknown session"),
        ({"task": "x"}, "task"),
        ({"includeSteps": "yes"}, "includeSteps"),
        ({"agentId": "nobody"}, "not found"),
    ],
)
def test_bad_input_is_refused_before_the_model_is_called(venue, model, given, named):
    with pytest.raises(Refusal, match=named):
        venue.run("agent/query", **{"agentId": venue.agent(**STUB), "message": "hi", **given})
    assert model.requests == []


def test_a_suspended_agent_is_not_queried_but_can_be_stepped(venue):
    agent = venue.agent(llmOperation="v/test/ops/llm")
    venue.run("agent/suspend", agentId=agent)
    assert venue.invoke("agent/query", agentId=agent, message="hi")["errorCode"] == "agent:suspended"
    assert venue.run("agent/step", agentId=agent, assistant="hi")["done"]


def test_an_agent_with_no_model_says_how_to_set_one(venue):
    with pytest.raises(Refusal, match="llmOperation"):
        venue.run("agent/query", agentId=venue.agent(), message="hi")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (failing(400, "Too spicy"), "Too spicy"),
        ({"toolCalls": [{"id": "c", "name": "test_echo", "arguments": {}}]}, "iteration limit"),
    ],
)
def test_a_failure_fails_the_job_and_suspends_no_one(venue, model, answer, reason):
    model.answer = lambda body: answer
    agent = venue.agent(tools=[ECHO], maxToolIterations=2, **STUB)
    job = venue.invoke("agent/query", agentId=agent, message="hi")
    assert (job["status"], reason in job["error"]) == ("FAILED", True)
    assert venue.run("agent/info", agentId=agent)["status"] == "SLEEPING"


def test_tokens_are_counted_though_the_reply_is_unusable_or_the_job_is_cancelled(venue, model):
    agent, release = venue.agent(tools=[ECHO], **STUB), threading.Event()
    model.answer = lambda body: ""
    failed = venue.invoke("agent/query", agentId=agent, message="hi")
    assert (failed["status"], failed["tokens"]["total"]) == ("FAILED", 5)

    call = {"toolCalls": [{"id": "c", "name": "test_echo", "arguments": {}}]}
    model.answer = lambda body: call if len(model.requests) == 2 else release.wait(30) and "late"
    path = "/api/v1/jobs/" + venue.invoke("agent/query", wait=False, agentId=agent, message="hi")["id"]
    wait_for(lambda: len(model.requests) == 3)
    venue.http.put(f"{path}/cancel")
    assert wait_for(lambda: venue.get(path).get("tokens"))["total"] == 5
    release.set()


def test_a_cancelled_query_drops_a_late_reply(venue, model):
    release, writes = threading.Event(), calling("covia_write", path="w/late", value=1)
    model.answer = lambda body: release.wait(30) and writes(body)
    agent = venue.agent(tools=["v/ops/covia/write"], **STUB)
    job = venue.invoke("agent/query", wait=False, agentId=agent, message="hi")
    wait_for(lambda: model.requests)
    assert venue.http.put(f"/api/v1/jobs/{job['id']}/cancel").json()["status"] == "CANCELLED"
    release.set()
    venue.run("v/test/ops/delay", delay=200, operation=ECHO)
    assert venue.get(f"/api/v1/jobs/{job['id']}")["status"] == "CANCELLED"
    assert (len(model.requests), venue.run("covia/read", path="w/late")["exists"]) == (1, False)


@both_harnesses
def test_a_stranger_reaches_no_model_until_admitted_and_then_tools_use_the_owners_workspace(
    venue, model, stranger, operation
):
    name = venue.agent(operation=operation, tools=["v/ops/covia/write"], **STUB)
    model.answer = calling("covia_write", path=f"w/{name}", value=1)
    with pytest.raises(Refusal) as refused:
        stranger.run("agent/query", agentId=f"{OWNER}/g/{name}", message="Go")
    assert (refused.value.status, model.requests) == (403, [])
    venue.run("agent/update", agentId=name, config={"accepts": [stranger.did]})
    assert stranger.run("agent/query", agentId=f"{OWNER}/g/{name}", message="Go") == "done"
    assert [user.run("covia/read", path=f"w/{name}")["exists"] for user in (venue, stranger)] == [True, False]


def test_a_goaltree_that_gives_up_fails_the_job_and_is_left_as_it_was(venue, model):
    model.answer = calling("fail", reason="No ferry")
    agent = venue.agent(operation=GOALTREE, tools=["fail"], **STUB)
    before = venue.run("agent/info", agentId=agent)
    job = venue.invoke("agent/query", agentId=agent, message="hi")
    assert (job["status"], job["error"], job["tokens"]["total"]) == ("FAILED", "Goal failed: No ferry", 5)
    assert venue.run("agent/info", agentId=agent) == before
