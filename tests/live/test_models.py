import pytest

from tests.live.stage import ECHO, GOALTREE, calls
from tests.support.provider import KEY, OPERATIONS, failing
from tests.support.server import Refusal

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.mark.parametrize("path", OPERATIONS.values())
def test_a_provider_is_an_operation(live, path):
    job = live.invoke(path, messages=HELLO, model="any")
    assert (job["output"]["content"], job["tokens"]["total"]) == ("ok", 5)


def test_other_users_need_a_grant_for_each_provider(live, models):
    trusted = live.user("trusted")
    assert trusted.run("langchain/local", messages=HELLO)["content"] == "ok"
    sent = len(models.requests)
    with pytest.raises(Refusal, match="has not granted") as refused:
        trusted.run("langchain/openai", messages=HELLO)
    assert refused.value.status == 403
    with pytest.raises(Refusal, match="has not granted"):
        trusted.run("agent/chat", agentId=trusted.agent(llmOperation=OPERATIONS["anthropic"]), message="hi")
    assert len(models.requests) == sent


def test_a_preview_names_the_model_that_the_endpoint_supplies(live, models):
    name = live.agent(llmOperation="v/ops/langchain/local")
    job = live.invoke("agent/context", agentId=name, provider="openai-chat")
    live.run("agent/chat", agentId=name, message="hi")
    assert (
        job["output"]["model"] == job["output"]["request"]["model"] == models.bodies[-1]["model"] == "house"
    )


def test_a_key_that_the_provider_echoes_is_kept_nowhere(cast):
    bob = cast(failing(401, f"Bad key {KEY}"))
    job = bob.outcome(bob.start("chat", message="hi"))
    assert "Set OPENAI_API_KEY" in job["error"]
    assert KEY not in str([job, bob.run("info"), bob.timeline()])


@pytest.mark.parametrize(
    ("recorded", "config", "route", "asked"),
    [
        ("gpt-5", {}, "/v1/chat/completions", "gpt-5"),
        ("claude-sonnet-4-5", {}, "/v1/messages", "claude-sonnet-4-5"),
        ("gpt-5", {"model": "claude-haiku-4-5"}, "/v1/messages", "claude-haiku-4-5"),
        ("gpt-5", {"llmOperation": OPERATIONS["openai-responses"]}, "/v1/responses", "gpt-5"),
        ("gpt-5", {"llmOperation": "v/ops/langchain/local"}, "/v1/chat/completions", "house"),
    ],
)
def test_a_recorded_session_goes_on_with_its_own_model(live, models, recorded, config, route, asked):
    ref = live.load({"model": recorded, "messages": [*HELLO, {"role": "assistant", "content": "Hi"}]})
    live.run("agent/update", agentId=ref["agentId"], config=config)
    fork = ref | {"sessionId": live.run("session/fork", **ref)["sessionId"]}
    assert live.run("agent/chat", **fork, message="And then?")["response"] == "ok"
    assert (models.requests[-1].path, models.bodies[-1]["model"]) == (route, asked)
    assert b"Current date" not in models.requests[-1].data
    assert (len(live.history(ref)), len(live.history(fork))) == (2, 4)


def test_every_request_can_be_read_back_after_the_config_has_changed(cast, live):
    script = [
        {"content": "Cut", "finishReason": "length"},
        calls("subgoal", description="dig"),
        calls("test_echo"),
    ]
    bob = cast(*script, "dug", failing(400, "Broken"), operation=GOALTREE, tools=["subgoal", ECHO])
    ref = {"agentId": bob.name, "sessionId": bob.run("message", message="go")["sessionId"]}
    bob.settled()
    bob.run("update", config={"systemPrompt": "Changed"})
    cut_off, opening, refused = bob.timeline()[0]["inferences"]
    steps = [cut_off, opening, *opening["calls"][0]["frame"]["inferences"], refused]
    kept = [live.run("session/request", **ref, requestId=step["requestId"])["body"] for step in steps]
    assert kept == [sent.data.decode() for sent in bob.requests]
    assert live.run("session/request", **ref, index=1)["body"] == kept[1]
