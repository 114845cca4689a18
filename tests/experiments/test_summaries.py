import json

import pytest

from tests.support.provider import OPERATIONS, failing
from tests.support.server import Refusal

HISTORY = [{"role": "user", "content": "The code is 4417"}, {"role": "assistant", "content": "Noted"}]


def model(body):
    asked, knows = body["messages"][-1]["content"], "4417" in json.dumps(body)
    if "short questions" in asked:
        return "Here they are:\n1. **What is the code?**\n- Who am I?"
    if "next action" in asked:
        return {"toolCalls": [{"id": "c", "name": "unlock" if knows else "guess", "arguments": {}}]}
    return "It is 4417" if knows and "code" in asked else "I do not know"


@pytest.fixture
def ref(lab):
    lab.provider.answer = model
    ref = lab.load({"model": "stub", "messages": HISTORY})
    lab.run("agent/update", agentId=ref["agentId"], config={"llmOperation": OPERATIONS["openai-chat"]})
    return ref


def test_it_shows_what_a_summary_loses_and_compacts_nothing(lab, ref):
    out = lab.run("session/test-summary", **ref, summary="A code was given.", questions=["Which code?"])
    (answer,) = out["answers"]
    assert (answer["full"]["content"], answer["compacted"]["content"]) == ("It is 4417", "I do not know")
    assert [out["nextAction"][side]["toolCalls"][0]["name"] for side in ("full", "compacted")] == [
        "unlock",
        "guess",
    ]
    assert not answer["same"] and out["modelCalls"] == len(lab.provider.bodies) == 4
    assert len(lab.history(ref)) == 2


def test_the_model_drafts_questions_from_the_full_session(lab, ref):
    out = lab.run("session/test-summary", **ref, summary="The code is 4417.")
    assert [(a["question"], a["same"]) for a in out["answers"]] == [
        ("What is the code?", True),
        ("Who am I?", True),
    ]


def test_a_failed_call_is_neither_the_same_nor_different(lab, ref):
    lab.provider.answer = lambda body: "Fine" if "Compacted" in json.dumps(body) else failing(400, "Too long")
    out = lab.run("session/test-summary", **ref, summary="Short.", questions=["Well?"])
    assert out["answers"][0].keys() == {"question", "compacted"} and out["failedCalls"] == 2


def test_it_spends_nothing_if_the_limit_is_too_low(lab, ref):
    with pytest.raises(Refusal, match="takes 4 model calls"):
        lab.run("session/test-summary", **ref, summary="Short.", questions=["Well?"], maxCalls=3)
    assert not lab.provider.requests
