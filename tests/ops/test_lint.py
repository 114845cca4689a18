import random

import pytest

from tests.support import histories
from tests.support.server import Refusal
from tests.support.turns import FARE, calls, exchange, result, said, stored, user

SCHEMA = {
    "type": "object",
    "properties": {"to": {"type": "string", "pattern": "^(a+)+$"}},
    "required": ["to"],
}


def found(venue, turns, **setup):
    findings = venue.run("session/findings", **stored(venue, turns, **setup))["findings"]
    return [(finding["rule"], finding["index"]) for finding in findings]


def test_problems_name_their_turns_and_one_fork_mends_them(venue):
    turns = [
        user("go"),
        calls(("t1", "a", {}), ("t2", "b", {})),
        result("t1", "x"),
        result("t9", "y"),
        user("stop"),
    ]
    ref = stored(venue, turns)
    problems = venue.run("session/lint", **ref, provider="anthropic")["problems"]
    assert [(each["rule"], each["index"]) for each in problems] == [
        ("missing-result", 1),
        ("stray-result", 3),
    ]
    fork = venue.run("session/repair", **ref, provider="anthropic")
    assert [turn.get("id") for turn in venue.history(fork) if turn["role"] == "tool"] == ["t1", "t2"]
    assert venue.history(ref) == turns
    with pytest.raises(Refusal, match="Nothing in this session needs repair"):
        venue.run("session/repair", **fork, provider="anthropic")


@pytest.mark.parametrize("provider", ["openai-chat", "openai-responses", "anthropic"])
def test_any_repaired_fork_lints_clean_and_every_view_answers(venue, provider):
    rng = random.Random(provider)
    seed = stored(venue, FARE)
    for _ in range(8):
        turns = [turn for turn in histories.history(rng, 14) if turn["role"] != "exit"]
        ref = venue.run("session/fork", **seed, append=turns, tools=histories.tools(rng))
        ref.pop("warnings", None)
        venue.run("session/compact", **ref, summary="half \ud83e", keep=rng.choice([3, 6, 50]))
        for view in ("findings", "breakdown", "compaction", "diff", "prompt", "compare", "outline"):
            venue.run(f"session/{view}", **ref)
        if venue.run("session/lint", **ref, provider=provider)["total"]:
            ref = venue.run("session/repair", **ref, provider=provider)
        assert venue.run("session/lint", **ref, provider=provider)["problems"] == []


def test_a_sound_session_has_no_findings(venue):
    assert found(venue, FARE * 4) == []


def test_loops_failures_large_results_and_cut_replies_are_found(venue):
    loop = [turn for n in range(3) for turn in exchange(f"c{n}", "fare", {"to": "Oban"}, "Error: down")]
    turns = [user("go"), *loop, *exchange("big", "read", {}, "x" * 50_000), said("So", finishReason="length")]
    assert found(venue, turns) == [
        ("failure-run", 2),
        ("repeated-call", 1),
        ("large-result", 8),
        ("cut-reply", 9),
    ]


def test_arguments_are_held_to_the_schema_but_not_to_its_patterns(venue):
    tools = [
        {"name": "fare", "description": "", "parameters": SCHEMA},
        {"name": "odd", "description": "", "parameters": {"type": "wrong"}},
    ]
    turns = [
        user("go"),
        *exchange("a", "fare", {"to": 5}, "?"),
        *exchange("b", "fare", {"to": "a" * 60 + "!"}, "?"),
    ]
    assert found(venue, [*turns, *exchange("c", "odd", {}, "?")], tools=tools) == [("bad-arguments", 1)]


def test_findings_use_the_rules_of_the_agents_own_provider(venue):
    agent = venue.agent(llmOperation="v/test/ops/llm")
    ref = {"agentId": agent, "sessionId": venue.run("agent/chat", agentId=agent, message="hi")["sessionId"]}
    venue.run("agent/update", agentId=agent, config={"llmOperation": "v/ops/langchain/openai-responses"})
    assert venue.run("session/findings", **ref)["provider"] == "openai-responses"
