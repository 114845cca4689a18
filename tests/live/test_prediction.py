"""A step's next prompt is what the live cycle then sends."""

import random
import re

import pytest

from agents import jsontext
from tests.live.stage import ECHO, GOALTREE
from tests.support import histories
from tests.support.provider import OPERATIONS
from tests.support.server import OWNER

TOOLS = [ECHO, "v/test/ops/error", "v/ops/covia/read", "compact", "v/ops/missing"]
CALLS = [
    ("test_echo", {"n": 2**70, "text": "naïve 🙂"}),
    ("test_echo", {}),
    ("test_error", {"why": "not"}),
    ("covia_read", {"path": "w/nothing"}),
    ("no_such_tool", {"a": [1]}),
    ("compact", {"summary": "So far, so good."}),
    ("compact", {"summary": " "}),
]
EXTRAS = [
    {"systemPrompt": "Be brief."},
    {"caps": [{"with": "w/", "can": "crud/read"}]},
    {"context": ["Pinned text", "w/absent"]},
    {"maxTokens": 99, "temperature": 0.5},
    {"modelProfile": {"budget": {"bytes": 1500}}},
    {"responseFormat": {"name": "anything", "schema": {}}},
]


def random_reply(rng):
    made = rng.choices(CALLS, k=rng.randint(1, 3))
    reply = {
        "toolCalls": [
            {"id": f"k{n}", "name": name, "arguments": given} for n, (name, given) in enumerate(made)
        ]
    }
    return reply | ({"content": "Let me see."} if rng.random() < 0.5 else {})


def undated(body):
    sent = {key: value for key, value in body.items() if not key.startswith("stream")}
    return re.sub(r"Current date: [\d-]+", "", jsontext.dumps(sent))


@pytest.mark.parametrize("harness", ["v/ops/llmagent/chat", GOALTREE])
@pytest.mark.parametrize("format", OPERATIONS)
def test_a_steps_next_request_is_the_one_that_the_cycle_sends(cast, live, models, harness, format):
    for seed in range(6):
        rng = random.Random(f"{harness} {format} {seed}")
        config = {
            key: value
            for extra in rng.sample(EXTRAS[: -1 if harness == GOALTREE else None], 2)
            for key, value in extra.items()
        }
        bob = cast(random_reply(rng), "done", format=format, operation=harness, tools=TOOLS, **config)
        start = bob.run("chat", message="hello")["sessionId"]
        past = [turn for turn in histories.history(rng) if turn["role"] != "exit"]
        ref = {
            "sessionId": live.run("session/fork", agentId=bob.name, sessionId=start, append=past)["sessionId"]
        }
        if rng.random() < 0.2:
            bob.run("compact-session", **ref, summary="Earlier talk.")

        reply, message = random_reply(rng), rng.choice(["next", "", {"n": 1}, "half \ud83e"])
        supposed = {**ref, "message": {"message": message, "caller": OWNER}, "provider": format}
        before = bob.run("context", **supposed)["request"]
        after = bob.run("step", **supposed, assistant=reply)["next"]["request"]
        models.scripts[bob.name] = [reply]
        bob.run("chat", **ref, message=message)
        assert [undated(sent.body) for sent in bob.requests[-2:]] == [undated(before), undated(after)], seed


def test_a_task_is_predicted_but_for_its_id(cast, models):
    bob = cast(tools=[ECHO])
    ref = {"sessionId": bob.run("chat", message="hello")["sessionId"]}
    reply = {"toolCalls": [{"id": "k", "name": "test_echo", "arguments": {}}]}
    step = bob.run("step", **ref, task="count", assistant=reply, provider="openai-chat")
    models.scripts[bob.name] = [reply, 'complete_task {"result": 4}']
    task = bob.run("request", **ref, input="count")["id"]
    assert undated(bob.requests[2].body).replace(task, "preview") == undated(step["next"]["request"])
