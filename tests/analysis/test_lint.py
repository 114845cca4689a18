import random

import pytest

from agents.analysis.lint import leave_out_thinking, lint, repair_edits
from agents.analysis.lint.rules import SOURCES
from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from tests.formats.wire.recorded import ANTHROPIC, REQUESTS
from tests.support import histories

GO = {"role": "user", "content": "go"}
STORE_NOTHING = Setup(settings={"providerOptions": {"openai-responses": {"store": False}}})


def calls(*ids, **more):
    return {
        "role": "assistant",
        "toolCalls": [{"id": i, "name": "look", "arguments": {}, **more} for i in ids],
    }


def result(call_id):
    return {"role": "tool", "id": call_id, "name": "look", "content": "done"}


def thinking(format_, **raw):
    return {"role": "assistant", "parts": [{"type": "thinking", "text": "", "format": format_, "raw": raw}]}


# For each rule, a history that breaks only that one, and the index of the turn at fault.
FAULTS = {
    "missing-result": ([GO, calls("a", "b"), result("a"), GO], 1),
    "stray-result": ([GO, result("a")], 1),
    "late-result": ([GO, calls("a"), GO, result("a")], 3),
    "call-id": ([GO, calls("x" * 70), result("x" * 70)], 1),
    "repeated-id": ([GO, calls("a"), result("a"), calls("a"), result("a")], 3),
    "item-id": ([GO, calls("a", raw={"openai-responses": {"id": "fc|1"}}), result("a")], 1),
    "tool-name": ([GO, calls("a", name="look.up"), result("a")], 1),
    "arguments": ([GO, calls("a", arguments="{"), result("a")], 1),
    "empty-content": ([GO, {"role": "assistant"}, GO], 1),
    "role": ([GO, {"role": "exit", "content": "bye"}], 1),
    "first-role": ([{"role": "assistant", "content": "hi"}, GO], 0),
    "unsigned-thinking": ([GO, thinking("anthropic") | {"content": "hi"}], 1),
    "lone-reasoning": ([GO, thinking("openai-responses", id="rs", followedBy="fc") | {"content": "hi"}], 1),
    "unstored-reasoning": ([GO, thinking("openai-responses", id="rs") | {"content": "hi"}], 1),
    "broken-text": ([GO, {"role": "user", "content": "\ud83e"}], 1),
}


@pytest.mark.parametrize("rule", SOURCES)
def test_a_fault_is_reported_at_its_turn_for_the_providers_that_refuse_it(rule):
    turns, position = FAULTS[rule]
    for provider in CODECS:
        problems = lint([*enumerate(turns, 10)], STORE_NOTHING, provider)
        expected = [(position + 10, rule)] if provider in SOURCES[rule] else []
        assert [(problem["index"], problem["rule"]) for problem in problems] == expected
        assert all(problem["source"].startswith("https://") for problem in problems)


@pytest.mark.parametrize("provider", CODECS)
@pytest.mark.parametrize("recorded_in", CODECS)
def test_a_clean_history_is_clean_for_every_provider(recorded_in, provider):
    setup, turns = CODECS[recorded_in].read_request(REQUESTS[recorded_in])
    assert lint([*enumerate(turns)], setup, provider) == []
    repaired = repair_edits([*enumerate(turns)], setup, provider)
    assert (repaired.edits, repaired.insertions, repaired.tools) == ([], {}, None)


def test_a_compacted_history_is_clean():
    assert lint([(6, {"summary": "Ferry booked.", "turns": 6}), (7, GO)], Setup(), "anthropic") == []


@pytest.mark.parametrize("provider", CODECS)
def test_a_repaired_history_is_clean(provider):
    for seed in range(500):
        rng = random.Random(seed)
        turns, setup = histories.history(rng), Setup(tools=histories.tools(rng))
        repaired = repair_edits([*enumerate(turns)], setup, provider)
        edits = {edit["index"]: edit["turn"] for edit in repaired.edits}
        fork = []
        for index, turn in enumerate([*turns, None]):
            fork += filter(None, [*repaired.insertions.get(index, ()), edits.get(index, turn)])
        assert lint([*enumerate(fork)], Setup(tools=repaired.tools or setup.tools), provider) == [], seed


def test_an_edit_offers_to_leave_out_the_signed_thinking_after_it():
    turns = [*enumerate(CODECS["anthropic"].read_request(ANTHROPIC)[1])]
    (edit,) = leave_out_thinking(turns, changed=0)
    assert (edit["index"], "parts" in edit["turn"]) == (1, False)
    assert edit["turn"]["toolCalls"] == turns[1][1]["toolCalls"]
    assert leave_out_thinking(turns, changed=2) == []


def test_an_unknown_provider_is_refused():
    with pytest.raises(Refused, match="openai-chat"):
        lint([], Setup(), "gemini")
