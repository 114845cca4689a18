import json

import pytest

from tests.support.server import Refusal
from tests.support.turns import FARE, calls, result, said, stored, user

BATCH = [user("go"), calls(*((f"p{n}", "fare", {}) for n in (1, 2, 3)))]
BATCH += [result(f"p{n}", "ok") for n in (1, 2, 3)] + [said("done")]
SIGNED = {
    "type": "thinking",
    "text": "hm",
    "format": "anthropic",
    "raw": {"signature": "c2ln"},
}


def sent(venue, ref, provider):
    return json.dumps(venue.run("agent/context", **ref, provider=provider)["request"])


def test_a_fork_edits_drops_and_appends_and_leaves_its_source_alone(venue):
    ref = stored(venue, [user("hi"), *FARE], system="Be brief.")
    edits = [{"index": 0, "turn": None}, {"index": 3, "turn": result("f1", "9 pounds")}]
    fork = venue.run("session/fork", **ref, at=4, edits=edits, append=[said("It is 9")])
    assert venue.history(fork) == [*FARE[:2], result("f1", "9 pounds"), said("It is 9")]
    assert venue.history(ref) == [user("hi"), *FARE]
    assert venue.run("agent/context", **fork)["messages"][0]["content"] == "Be brief."


@pytest.mark.parametrize("at", [2, 3, 4])
def test_a_cut_inside_a_batch_is_refused_with_the_nearest_points(venue, at):
    ref = stored(venue, BATCH)
    with pytest.raises(Refusal, match="nearest valid points are 1 and 5"):
        venue.run("session/fork", **ref, at=at)
    assert len(venue.history(venue.run("session/fork", **ref, at=at, append=BATCH[at:5]))) == 5


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"at": 5}, "at must be from 0 to 4"),
        ({"at": -1}, "at must be from 0 to 4"),
        ({"at": 1, "edits": [{"index": 1, "turn": None}]}, r"edits\[0\].index must be from 0 to 0"),
        ({"edits": [{"index": 0, "turn": None}] * 2}, "repeats 0"),
        ({"edits": [{"index": 0}]}, r"edits\[0\].turn is required"),
        ({"edits": [{"index": 0, "turn": "text"}]}, r"edits\[0\].turn must be an object"),
        ({"edits": [{"index": 0, "turn": {"summary": "x"}}]}, r"edits\[0\].turn.role"),
        ({"append": [{"role": "assistant", "toolCalls": [{}]}]}, r"append\[0\].toolCalls"),
    ],
)
def test_bad_input_is_refused_by_name_and_makes_no_session(venue, given, message):
    ref = stored(venue, FARE)
    with pytest.raises(Refusal, match=message):
        venue.run("session/fork", **ref, **given)
    assert venue.run("session/list", agentId=ref["agentId"])["total"] == 1


def test_an_edit_before_signed_thinking_warns_and_can_leave_it_out(venue):
    ref = stored(venue, [user("a"), said("b", parts=[SIGNED]), user("c")])
    edit = {"edits": [{"index": 0, "turn": user("other")}]}
    warned = venue.run("session/fork", **ref, **edit)
    assert "signed before this edit" in warned.pop("warnings")[0]
    assert "c2ln" in sent(venue, warned, "anthropic")
    assert "c2ln" not in sent(
        venue, venue.run("session/fork", **ref, **edit, leaveOutThinking=True), "anthropic"
    )
    assert "warnings" not in venue.run("session/fork", **ref, edits=[{"index": 2, "turn": user("d")}])


def test_replacing_a_call_takes_its_reasoning_item_with_it(venue):
    items = [
        {"role": "user", "content": "go"},
        {"type": "reasoning", "id": "rs_a", "encrypted_content": "ZW5j", "summary": []},
        {"type": "function_call", "id": "fc_a", "call_id": "c", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "ok"},
    ]
    ref = venue.load({"model": "gpt-5", "input": items})
    fork = venue.run(
        "session/fork", **ref, edits=[{"index": 1, "turn": said("No.")}, {"index": 2, "turn": None}]
    )
    assert "rs_a" in sent(venue, ref, "openai-responses")
    assert "rs_a" not in sent(venue, fork, "openai-responses")


def test_a_chain_of_steps_is_kept_with_its_prompt_and_runs_nothing_again(venue):
    ref = stored(venue, FARE)
    reply = {"toolCalls": [{"id": "m", "name": "fare", "arguments": {"to": "Mull"}}]}
    first = venue.run("agent/step", **ref, at=1, assistant=reply, results={"m": "9 pounds"})
    config = {"systemPrompt": "Be terse.", "maxIterations": 3}
    job = venue.invoke(
        "agent/step", **ref, at=1, prior=first["turns"], message="So?", assistant="9", config=config
    )
    fork = venue.run("session/keep-step", agentId=ref["agentId"], jobId=job["id"])
    assert fork.pop("warnings") == [
        "The fork goes on with the agent's own config, not the step's maxIterations."
    ]
    contents = [message.get("content") for message in venue.run("agent/context", **fork)["messages"]]
    assert contents == ["Be terse.", "Fare to Oban?", None, "9 pounds", "So?", "9"]
    assert venue.history(ref) == FARE


def test_a_step_on_no_session_is_kept_as_a_new_one_and_a_stale_step_is_refused(venue):
    agent = venue.agent()
    job = venue.invoke("agent/step", agentId=agent, message="Hi", assistant="Hello")
    ref = venue.run("session/keep-step", agentId=agent, jobId=job["id"])
    assert [turn["content"] for turn in venue.history(ref)] == ["Hi", "Hello"]
    stale = venue.invoke("agent/step", **ref, assistant="More")
    venue.run("agent/compact-session", **ref, summary="Greeted")
    with pytest.raises(Refusal, match="changed since this step"):
        venue.run("session/keep-step", agentId=agent, jobId=stale["id"])


def test_an_edited_result_answers_the_same_call_and_is_never_passed_over(venue):
    ref = stored(venue, FARE)
    fork = venue.run(
        "session/fork", **ref, edits=[{"index": 2, "turn": {"role": "tool", "content": "Error: x"}}]
    )
    assert venue.history(fork)[2] == FARE[2] | {"content": "Error: x", "isError": True}
    with pytest.raises(Refusal, match="content or structuredContent, not both"):
        venue.run("session/fork", **ref, edits=[{"index": 2, "turn": FARE[2] | {"structuredContent": {}}}])
