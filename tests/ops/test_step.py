import pytest

from tests.support.server import Refusal

ECHO, GOALTREE = "v/test/ops/echo", "v/ops/goaltree/chat"
COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}

both_harnesses = pytest.mark.parametrize("operation", ["v/ops/llmagent/chat", GOALTREE])


def calls(*made, **more):
    return {"toolCalls": [{"name": name, "arguments": arguments} for name, arguments in made], **more}


@pytest.fixture
def step(venue):
    def run(assistant, config=None, **given):
        agent = venue.agent(**{"tools": [ECHO], **(config or {})})
        return venue.run("agent/step", agentId=agent, assistant=assistant, **given)

    return run


@both_harnesses
def test_a_call_runs_and_its_result_joins_the_next_prompt(step, operation):
    out = step(calls(("test_echo", {"x": 1})), {"operation": operation}, message="hi")
    (call,) = out["calls"]
    assert call.pop("ms") >= 0
    assert call == {
        "id": "step-0",
        "name": "test_echo",
        "arguments": {"x": 1},
        "result": {"x": 1},
        "source": "live",
    }
    assert (out["done"], [turn["role"] for turn in out["turns"]]) == (False, ["assistant", "tool"])
    messages, marks = out["next"]["messages"], out["next"]["marks"]
    at = marks["conversation"]
    assert messages[at - 1 : at + 2] == [{"role": "user", "content": "hi"}, *out["turns"]]
    assert marks["toolLoop"] == at + 2


@both_harnesses
def test_text_ends_the_cycle_and_nothing_is_kept(venue, operation):
    agent = venue.agent(operation=operation)
    before = venue.run("agent/info", agentId=agent)
    out = venue.run("agent/step", agentId=agent, task="2+2", assistant="Four")
    reply = {"role": "assistant", "content": "Four"}
    assert out == {"assistant": reply, "turns": [reply], "calls": [], "done": True, "response": "Four"}
    assert venue.run("agent/info", agentId=agent) == before
    assert before["timelineLength"] == 0
    assert venue.run("agent/history", agentId=agent) == {"found": False}


@pytest.mark.parametrize(
    "reply", [calls(("complete_task", {"result": "4"})), ' complete_task: {"result": "4"}\n']
)
def test_completing_a_task_is_reported_and_the_loop_goes_on(step, reply):
    out = step(reply, task="2+2")
    assert (out["terminal"], out["done"]) == ({"status": "complete", "value": "4"}, False)
    assert out["calls"][0]["result"] == {"status": "COMPLETE"}
    assert not any("[Tasks assigned to you]" in m.get("content", "") for m in out["next"]["messages"])


def test_a_task_tool_needs_a_task(step):
    out = step(calls(("complete_task", {"result": "4"})))
    assert out["calls"][0]["isError"]
    assert "terminal" not in out
    assert step('complete_task {"result": "4"}')["done"]


@pytest.mark.parametrize("text", ['complete_task {"result": 4} now', "complete_tasks", "complete_task [4]"])
def test_text_that_only_resembles_a_call_stays_text(step, text):
    assert step(text, task="2+2")["response"] == text


def test_an_unknown_tool_fails_its_call_and_not_the_step(step):
    (call,) = step(calls(("v/ops/covia/read", {"path": "w/a"})))["calls"]
    assert (call["isError"], call["source"]) == (True, "none")


def test_a_goaltree_completes_with_a_closing_turn(step):
    config = {"operation": GOALTREE, "tools": ["complete", "fail"]}
    out = step(calls(("complete", {"result": "done"})), config)
    assert (out["done"], out["terminal"]["value"], "next" in out) == (True, {"result": "done"}, False)
    assert out["turns"][-1] == {"role": "assistant", "content": '{"result":"done"}'}
    assert step(calls(("fail", {"reason": "no"})), config)["turns"][-1]["content"].startswith("Goal failed: ")


def test_a_subgoal_is_not_opened(step):
    out = step(calls(("subgoal", {"description": "Dig"})), {"operation": GOALTREE, "tools": ["subgoal"]})
    assert out["calls"][0]["result"].startswith("[not executed by agent:step]")
    assert (out["done"], "isError" in out["calls"][0]) == (False, False)


def test_calls_after_an_accepted_terminal_do_not_run(step):
    echo = ("test_echo", {})
    first, _, *rest = step(calls(echo, ("fail_task", {"error": "no"}), echo, echo), task="x")["calls"]
    assert "isError" not in first
    assert [(c["result"][:19], c["isError"], "ms" in c) for c in rest] == [
        ("Error: not executed", True, False)
    ] * 2


@pytest.mark.parametrize(
    ("arguments", "text", "value"),
    [
        ({}, "Four", "Four"),
        ({"result": " "}, "Four", "Four"),
        ({"result": 0}, "", 0),
        ({"result": []}, "", []),
    ],
)
def test_an_empty_completion_takes_the_text(step, arguments, text, value):
    assert step(calls(("complete_task", arguments), content=text), task="x")["terminal"]["value"] == value


def test_a_rejected_terminal_stops_nothing(step):
    out = step(calls(("complete_task", {}), ("test_echo", {})), task="x")
    assert ([c.get("isError") for c in out["calls"]], "terminal" in out) == ([True, None], False)


def test_a_typed_output_is_enforced(step):
    config = {"operation": GOALTREE, "outputs": {"complete": {"schema": COUNT}}}
    rejected = step(calls(("complete", {"n": "x"})), config)
    assert (rejected["done"], '"integer"' in rejected["calls"][0]["result"]) == (False, True)
    assert step(calls(("complete", {}), content='{"n": 1}'), config)["response"] == {"n": 1}
    assert step('{"n": 2}', config)["response"] == {"n": 2}
    assert [turn["role"] for turn in step("two", config)["turns"]] == ["assistant", "user"]


def test_the_compact_tool_leaves_only_the_summary(step):
    out = step(calls(("compact", {"summary": "Said hi."})), {"tools": ["compact"]}, message="hi")
    spoken = [message for message in out["next"]["messages"] if message["role"] != "system"]
    assert spoken == [{"role": "assistant", "content": "[Compacted: 3 turns] Said hi."}]


def test_repeated_and_missing_ids_become_distinct(step):
    ids = [{"id": "k"}, {"id": "k"}, {"id": ""}, {}]
    made = [{**id_, "name": "test_echo", "arguments": {"v": v}} for id_, v in zip(ids, "abcd", strict=True)]
    reply, *results = step({"toolCalls": made})["turns"]
    assert [call["id"] for call in reply["toolCalls"]] == ["k", "step-1", "step-2", "step-3"]
    assert [(r["id"], r["structuredContent"]) for r in results] == [
        (call["id"], call["arguments"]) for call in reply["toolCalls"]
    ]


def test_broken_arguments_or_a_broken_tool_fail_that_call_alone(step):
    texts = ['{"port": "Os', "", '"{\\"port\\":\\"Oslo\\"}"']
    reply = calls(*(("test_echo", text) for text in texts), ("test_error", {}))
    out = step(reply, {"tools": [ECHO, "v/test/ops/error"]})
    cut, empty, twice, broken = out["calls"]
    assert (cut["isError"], cut["arguments"], broken["isError"]) == (True, texts[0], True)
    assert (empty["result"], twice["result"]) == ({}, {"port": "Oslo"})
    assert texts[2] in twice["notice"]
    sent = next(message for message in out["next"]["messages"] if "toolCalls" in message)["toolCalls"]
    assert all(isinstance(call["arguments"], dict) for call in sent)


def test_a_slow_tool_times_out(step):
    config = {"tools": ["v/test/ops/delay"], "toolCallTimeoutMs": 1000}
    (call,) = step(calls(("test_delay", {"delay": 60_000, "operation": ECHO})), config)["calls"]
    assert call["result"] == "Error: tool call timed out after 1000ms"


@pytest.mark.parametrize(
    ("caps", "denied"),
    [
        (None, [False, False]),
        ([], [True, True]),
        ([{"with": "w/", "can": "crud/read"}], [False, True]),
        ([{"with": "w/capped", "can": "crud"}], [False, False]),
        ([{"with": "w/cap", "can": "*"}], [True, True]),
    ],
)
def test_caps_decide_each_call(step, caps, denied):
    reply = calls(("covia_read", {"path": "w/capped/a"}), ("covia_write", {"path": "w/capped/a", "value": 1}))
    out = step(reply, {"tools": ["v/ops/covia/read", "v/ops/covia/write"], "caps": caps})
    assert [str(call["result"]).startswith("Error: Capability denied") for call in out["calls"]] == denied


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({}, "assistant is required"),
        ({"assistant": 4}, "assistant must be"),
        ({"assistant": {"toolCalls": [{}]}}, r"toolCalls\[0\].name"),
        ({"assistant": {"text": "hi"}}, "assistant.text is spelled content"),
        ({"assistant": {"tool_calls": [{}]}}, "assistant.tool_calls is spelled toolCalls"),
        ({"assistant": {"toolCalls": [{"name": "a", "args": {}}]}}, r"\[0\].args is spelled arguments"),
        ({"assistant": "x", "prior": [{"role": "tool", "tool_call_id": "a"}]}, "tool_call_id is spelled id"),
        ({"assistant": "x", "sesionId": "ab"}, "sesionId"),
        ({"assistant": "x", "sessionId": "xyz"}, "Invalid sessionId format"),
        ({"assistant": "x", "sessionId": "ab" * 16}, "Unknown session"),
        ({"assistant": "x", "at": 1}, "at must be"),
        ({"assistant": "x", "results": {"typo": 1}}, "typo"),
        ({"assistant": "x", "prior": [{"role": "robot"}]}, r"prior\[0\].role"),
        ({"assistant": "x", "config": {"apiKey": "k"}}, "config.apiKey"),
    ],
)
def test_bad_input_is_named(venue, given, named):
    with pytest.raises(Refusal, match=named):
        venue.run("agent/step", agentId=venue.agent(), **given)


def test_a_step_reopens_from_its_job_after_the_session_has_changed(venue):
    ref = venue.load([{"role": "user", "content": "Cut \ud83e"}, {"role": "assistant", "content": "Yes"}])
    job = venue.invoke("agent/step", **ref, assistant=calls(("order", {"id": 7340032000000000123})))
    venue.run("agent/compact-session", **ref, summary="Gone")
    assert venue.get(f"/api/v1/jobs/0x{job['id']}") == job
    assert job["output"]["next"]["messages"][0]["content"] == "Cut \ud83e"
    assert job["output"]["calls"][0]["arguments"] == {"id": 7340032000000000123}


def test_a_recorded_session_answers_calls_with_its_own_results_in_turn(venue):
    def exchange(call_id, result):
        call = {"id": call_id, "type": "function", "function": {"name": "poll", "arguments": "{}"}}
        yield {"role": "assistant", "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": call_id, "content": result}

    ref = venue.load([{"role": "user", "content": "Wait"}, *exchange("a", "busy"), *exchange("b", "done")])

    def poll(arguments=None, **given):
        return venue.run("agent/step", **ref, assistant=calls(("poll", arguments)), **given)

    first = poll(at=1)
    answers = [first, poll(at=1, prior=first["turns"]), poll(), poll(results={"step-0": "typed"})]
    assert [(out["calls"][0]["result"], out["calls"][0].get("index")) for out in answers] == [
        ("busy", 2),
        ("done", 4),
        ("done", 4),
        ("typed", None),
    ]
    assert poll({"other": 1})["calls"][0]["source"] == "none"


@pytest.mark.parametrize("target", [3, {"type": "nope"}, {"pattern": "("}])
def test_a_schema_that_cannot_be_applied_rejects_the_result(step, target):
    config = {"operation": GOALTREE, "outputs": {"complete": {"schema": {"$ref": "#/x", "x": target}}}}
    assert "cannot be applied" in step("text", config)["turns"][-1]["content"]


def test_a_pattern_too_large_to_compile_is_refused_by_name(venue):
    with pytest.raises(Refusal, match=r"config\.outputs.*no regular expression"):
        venue.agent(outputs={"complete": {"schema": {"pattern": "a{99999999999}"}}})


def test_a_chain_and_its_fork_go_on_from_a_compact_call(venue):
    agent = venue.agent(tools=[ECHO, "compact"])
    reply = calls(("compact", {"summary": "Asked."}), ("test_echo", {}))
    first = venue.invoke("agent/step", agentId=agent, message="hi", assistant=reply)
    prior = [{"role": "user", "content": "hi"}, *first["output"]["turns"]]
    fork = venue.run("session/keep-step", agentId=agent, jobId=first["id"])
    chained = venue.run("agent/context", agentId=agent, prior=prior, message="So?")
    kept = venue.run("agent/context", **fork, message="So?")
    expected = [first["output"]["next"]["messages"][1]["content"], "So?"]
    assert expected[0] == "[Compacted: 4 turns] Asked."
    assert [[m["content"] for m in each["messages"][1:-1]] for each in (chained, kept)] == [expected] * 2
    assert venue.run("agent/context", agentId=agent, prior=prior) == first["output"]["next"]
