import itertools
import threading

import pytest

from tests.support.provider import OPERATIONS, failing
from tests.support.server import Refusal, wait_for

MODEL = {"llmOperation": OPERATIONS["openai-chat"], "model": "gpt-4o"}


def calling(name, **arguments):
    return {"toolCalls": [{"id": "c", "name": name, "arguments": arguments}]}


def in_turn(*replies):
    coming = itertools.cycle(replies)
    return lambda body: next(coming)


def test_it_groups_replies_by_tool_and_then_by_arguments(lab):
    lab.provider.answer = in_turn(
        calling("refund", order=1, full=True), calling("refund", full=True, order=1), calling("refund"), "No."
    )
    out = lab.run("session/sample", agentId=lab.agent(**MODEL), message="Refund?", n=8)
    refunds, texts = out["variants"][0]["groups"]
    assert (refunds["tools"], refunds["count"], refunds["interval"]) == (["refund"], 6, [0.409, 0.929])
    assert [form["count"] for form in refunds["forms"]] == [4, 2]
    assert [out["replies"][number]["content"] for number in texts["forms"][0]["replies"]] == ["No."] * 2
    assert out["modelCalls"] == len(lab.provider.bodies) == 8
    assert out["tokens"]["total"] == 40 and out["cost"] > 0


def test_it_runs_no_tool(lab):
    lab.provider.answer = in_turn(calling("covia_write", path="w/sampled", value=1))
    agent = lab.agent(**MODEL, tools=["v/ops/covia/write"])
    lab.run("session/sample", agentId=agent, message="Write", n=2)
    assert not lab.run("covia/read", path="w/sampled")["exists"]


def test_it_compares_configs_after_prior_turns(lab):
    lab.provider.answer = lambda body: body["messages"][0]["content"].split("\n")[0]
    configs = [{"systemPrompt": "One"}, {"systemPrompt": "Two"}]
    prior = [{"role": "user", "content": "Said earlier"}]
    out = lab.run("session/sample", agentId=lab.agent(**MODEL), prior=prior, n=3, configs=configs)
    said = [
        [out["replies"][n]["content"] for n in v["groups"][0]["forms"][0]["replies"]] for v in out["variants"]
    ]
    assert said == [["One"] * 3, ["Two"] * 3]
    assert all(b"Said earlier" in request.data for request in lab.provider.requests)


def test_a_failed_call_is_in_no_rate_and_is_not_retried(lab):
    lab.provider.answer = in_turn("Yes", failing(500, "Overloaded"))
    out = lab.run("session/sample", agentId=lab.agent(**MODEL), message="Hi", n=6)
    (variant,) = out["variants"]
    assert (variant["failed"], variant["groups"][0]["of"], variant["groups"][0]["rate"]) == (3, 3, 1)
    assert len(lab.provider.bodies) == 6 and "Overloaded" in out["errors"][0]["error"]


def test_spare_calls_go_to_retries_up_to_the_limit(lab):
    lab.provider.answer = in_turn("Yes", failing(429, "Slow down"))
    out = lab.run("session/sample", agentId=lab.agent(**MODEL), message="Hi", n=6, maxCalls=8)
    assert (len(out["replies"]), out["variants"][0]["failed"], len(lab.provider.bodies)) == (4, 2, 8)


def test_a_model_that_always_fails_stops_the_sample_early(lab):
    lab.provider.answer = in_turn(failing(401, "Wrong key"))
    with pytest.raises(Refusal, match="Wrong key"):
        lab.run("session/sample", agentId=lab.agent(**MODEL), message="Hi", n=200)
    assert len(lab.provider.bodies) < 20


def test_cancelling_keeps_the_replies_so_far(lab):
    number, released = itertools.count(), threading.Event()
    lab.provider.answer = lambda body: (next(number) < 3 or released.wait(30)) and "Yes"
    job = lab.invoke("session/sample", wait=False, agentId=lab.agent(**MODEL), message="Hi", n=50)
    path = f"/api/v1/jobs/{job['id']}"
    wait_for(lambda: len(lab.get(path).get("progress", {}).get("replies", ())) == 3)
    wait_for(lambda: len(lab.provider.requests) == 3 + 8)
    lab.http.put(f"{path}/cancel")
    released.set()
    record = lab.get(path)
    assert (record["status"], len(record["progress"]["replies"])) == ("CANCELLED", 3)
    assert len(lab.provider.requests) == 3 + 8


def test_an_estimate_calls_no_model(lab):
    agent = lab.agent(**MODEL)
    out = lab.run("session/estimate", agentId=agent, message="word " * 8000, n=10)
    assert out["modelCalls"] == 10 and 100_000 < out["inputTokens"] < 102_000 and 0.2 < out["cost"] < 0.4
    assert "cost" not in lab.run("session/estimate", agentId=agent, n=1, config={"model": "home-made"})
    assert not lab.provider.requests


@pytest.mark.parametrize(("given", "field"), [({"n": 0}, "n"), ({"n": 5, "maxCalls": 4}, "maxCalls")])
def test_bad_input_names_its_field(lab, given, field):
    with pytest.raises(Refusal, match=field):
        lab.run("session/sample", agentId=lab.agent(**MODEL), **given)


def test_a_recorded_session_defaults_to_the_model_of_its_reply_and_says_what_it_lacks(lab):
    lab.provider.answer = in_turn("Hello")
    turns = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "model": "claude-haiku-4-5", **calling("f")},
    ]
    session = {"sessionId": "ab" * 16, "conversation": turns}
    ref = lab.load(
        {"format": "venue", "version": 1, "agent": {"agentId": "a", "config": {}}, "session": session}
    )
    out = lab.run("session/sample", **ref, at=1, n=1, configs=[{}, {"model": "gpt-4o"}])
    asked = {request.body["model"]: request.path for request in lab.provider.requests}
    assert asked == {"claude-haiku-4-5": "/v1/messages", "gpt-4o": "/v1/chat/completions"}
    recorded, other = (" ".join(variant["notes"]) for variant in out["variants"])
    assert "no system prompt" in recorded and "inferred from the recorded calls: f" in recorded
    assert (
        "stands in" not in recorded and "gpt-4o stands in for the recorded model, claude-haiku-4-5" in other
    )
