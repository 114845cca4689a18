import pytest

from tests.live.stage import GOALTREE, Held, calls
from tests.support.provider import failing
from tests.support.server import Refusal

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def test_a_task_is_resolved_by_its_tool_and_the_cycle_goes_on_to_a_closing_reply(cast):
    bob = cast(calls("complete_task", result={"n": 4}), "All done.")
    done = bob.run("request", input="count")
    assert done == {
        "id": done["id"],
        "status": "COMPLETE",
        "output": {"n": 4},
        "sessionId": done["sessionId"],
    }
    turns = bob.turns(done["sessionId"])
    assert (turns[0]["source"], turns[-1]["content"]) == ("request", "All done.")
    assert [b"[Tasks assigned to you]" in sent.data for sent in bob.requests] == [True, False]
    (entry,) = bob.timeline()
    assert entry["tasks"] == [{"id": done["id"], "input": "count"}]
    assert entry["taskResults"] == {done["id"]: {"status": "COMPLETE", "output": {"n": 4}}}


def test_a_slow_task_is_read_later_as_a_job(cast, live):
    bob = cast(held := Held(calls("complete_task", result=0)))
    waiting = bob.run("request", input="count", timeout=0)
    assert (waiting["status"], waiting["agentId"], bob.run("info")["tasks"]) == ("STARTED", bob.name, 1)
    assert {agent["agentId"]: agent["tasks"] for agent in live.run("agent/list")["agents"]}[bob.name] == 1
    held.release()
    assert bob.outcome(waiting["id"])["output"]["output"] == 0
    assert bob.run("info")["tasks"] == 0


def test_invoke_waits_for_the_task_itself(cast, live):
    bob = cast(calls("complete_task", result="done"))
    assert live.invoke("agent/request", agentId=bob.name, input="go", timeout=0)["status"] == "COMPLETE"


def test_a_task_that_gets_only_text_comes_back_and_fails_after_twenty_cycles(cast):
    bob = cast()
    job = bob.outcome(bob.start("request", input="count"))
    assert "after 20 cycles" in job["error"]
    assert (bob.settled()["status"], len(bob.timeline())) == ("SLEEPING", 20)


def test_the_oldest_task_goes_before_earlier_messages(cast):
    bob = cast(held := Held(), calls("complete_task", result="done"))
    bob.run("message", message="first")
    held.reached()
    other = bob.run("message", message="second")["sessionId"]
    task = bob.run("request", input="urgent", timeout=0)["sessionId"]
    held.release()
    bob.settled()
    assert [entry["sessionId"] for entry in bob.timeline()[1:]] == [task, other]


def test_a_strict_task_rejects_a_result_that_does_not_match(cast):
    bob = cast(calls("complete_task", result="four"), calls("complete_task", result='{"n": 4}'))
    assert bob.run("request", input="count", responseSchema=COUNT, strict=True)["output"] == {"n": 4}
    with pytest.raises(Refusal, match="responseSchema is required"):
        bob.run("request", input="count", strict=True)


def test_a_goaltree_resolves_its_task_with_the_roots_outcome(cast):
    bob = cast("plain", '{"n": 4}', "four", operation=GOALTREE)
    assert bob.run("request", input="say")["output"] == "plain"
    assert bob.run("request", input="count", responseSchema=COUNT, strict=True)["output"] == {"n": 4}
    with pytest.raises(Refusal, match="schema"):
        bob.run("request", input="count", responseSchema=COUNT, strict=True)


def test_typed_outputs_are_asked_for_again_until_they_conform(cast):
    bob = cast("four", calls("complete", n=4), operation=GOALTREE, outputs={"complete": {"schema": COUNT}})
    assert bob.run("chat", message="count")["response"] == {"n": 4}


@pytest.mark.parametrize(
    ("config", "reply", "op", "given"),
    [
        ({}, calls("fail_task", error="No stock"), "request", {"input": "buy"}),
        (
            {"operation": GOALTREE, "tools": ["fail"]},
            calls("fail", reason="No stock"),
            "request",
            {"input": 1},
        ),
        (
            {"operation": GOALTREE, "tools": ["fail"]},
            calls("fail", reason="No stock"),
            "chat",
            {"message": 1},
        ),
    ],
)
def test_giving_up_fails_the_job_and_not_the_agent(cast, config, reply, op, given):
    bob = cast(reply, **config)
    with pytest.raises(Refusal, match=r"^No stock$"):
        bob.run(op, **given)
    assert bob.run("info")["status"] == "SLEEPING"


def test_a_resolved_task_survives_a_failed_closing_reply(cast):
    bob = cast(calls("complete_task", result="done"), failing(400, "Broken"))
    assert bob.run("request", input="go")["output"] == "done"
    assert bob.run("info")["status"] == "SUSPENDED"
