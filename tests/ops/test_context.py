import json

import pytest

from tests.support.server import OWNER


@pytest.fixture
def context(venue):
    return lambda config=None, **given: venue.run(
        "agent/context", agentId=venue.agent(**config or {}), **given
    )


def test_a_message_sits_between_the_head_and_the_tail(context):
    report = context({"systemPrompt": "Be brief.", "model": "m1"}, message="hi")
    head, message, tail = report["messages"]
    assert head["content"].startswith("Be brief.")
    assert "Model: m1" in head["content"]
    assert message == {"role": "user", "content": "hi"}
    assert (tail.keys(), tail["content"][:14]) == ({"role", "content"}, "Current date: ")
    assert (report["marks"]["head"], report["cacheMarks"], "tools" in report) == (1, [1], False)


def test_a_task_brings_its_block_and_tools(context):
    report = context(task={"sum": [2, 2]})
    assert report["messages"][-1]["content"].startswith('[Tasks assigned to you]\n- Task preview: {"sum"')
    assert [tool["name"] for tool in report["tools"]] == ["complete_task", "fail_task"]


def test_no_input_is_said(context):
    assert context()["messages"][1]["content"].startswith("[No input]")


def test_pending_results_arrive_as_a_call(context):
    _, asked, call, result, _ = context(
        pending=[{"jobId": "7", "status": "COMPLETE", "output": 4, "error": None}]
    )["messages"]
    assert (asked["content"], call["toolCalls"][0]["name"]) == ("Get job results.", "get_job_results")
    assert result["content"] == "job 7 COMPLETE: 4"


def test_tools_are_ordered_renamed_and_reported(context):
    renamed = {"operation": "v/ops/covia/read", "name": "test_echo"}
    report = context({"tools": ["v/test/ops/echo", renamed, "subgoal", "compact", "v/ops/gone"]})
    assert [tool["name"] for tool in report["tools"]] == ["compact", "test_echo"]
    assert report["tools"][1]["description"].startswith("Operation: v/test/ops/echo")
    assert [tool["operation"] for tool in report["palette"]["unavailable"]] == ["v/ops/gone"]
    assert "[Unavailable tools]\n- v/ops/gone" in report["messages"][-1]["content"]


def test_pinned_context_is_read_whatever_the_caps(venue, context):
    venue.run("covia/write", path="w/pinned", value="Tide at six")
    pinned = ["Literal", "w/pinned", {"ref": "w/nothing", "label": "Gone"}]
    literal, path, absent = (m["content"] for m in context({"context": pinned, "caps": []})["messages"][1:4])
    assert (literal, path) == ("Literal", "[Pinned context: w/pinned]\nTide at six")
    assert absent.startswith("[Pinned context: Gone]")
    assert "absent" in absent


def test_each_change_of_speaker_is_announced(context):
    callers = [OWNER, OWNER, "did:venue:other", f"{OWNER}:g:scout", None]
    report = context(messages=[{"message": "hi", "caller": caller} for caller in callers])
    assert [m["content"] for m in report["messages"][1:-1]] == [
        f"[From: owner {OWNER}]",
        "hi",
        "hi",
        "[From: other user did:venue:other]",
        "hi",
        f"[From: same owner's agent scout {OWNER}:g:scout]",
        "hi",
        "hi",
    ]


def test_the_budget_counts_bytes_and_cuts_nothing(context):
    config = {"modelProfile": {"budget": {"bytes": 1000}}, "tools": ["v/test/ops/echo"]}
    report = context(config, message="é" * 600)
    texts = [m["content"] for m in report["messages"]] + [json.dumps(report["tools"], separators=(",", ":"))]
    used = len("".join(texts).encode())
    assert report["budget"] == {"bytes": 1000, "used": used, "remaining": 1000 - used}
    assert texts[1] == "é" * 600
    assert texts[2].startswith("[Context budget]")
