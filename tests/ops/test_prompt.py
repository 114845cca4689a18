import pytest

from tests.support.server import Refusal
from tests.support.turns import FARE, exchange, said, stored, user

TOOL = {"name": "fare", "description": "Look up a fare.", "parameters": {"type": "object"}}


def changed(difference):
    return [
        (piece["op"], piece["text"].strip())
        for piece in difference["words"]
        if piece["op"] in ("added", "removed")
    ]


def used(sent, read):
    return {"tokens": {"input": sent, "output": 5, "cacheRead": read}}


def test_a_prompt_that_was_not_kept_is_rebuilt_and_says_so(venue):
    ref = stored(venue, FARE, system="Be brief.", tools=[TOOL])
    shown = venue.run("session/prompt", **ref, index=1)
    assert (shown["source"], shown["tools"]) == ("rebuilt", ["fare"])
    assert [message["text"] for message in shown["messages"]] == ["Be brief.", "Fare to Oban?"]
    assert venue.run("session/prompt", **ref)["index"] == 3
    with pytest.raises(Refusal, match=r"must be an assistant reply\. The nearest is 3"):
        venue.run("session/prompt", **ref, index=99)


def test_a_call_that_only_adds_turns_shows_them_and_no_miss(venue):
    ref = stored(venue, [user("a"), said("b", **used(3000, 2900)), user("c"), said("d", **used(3100, 2990))])
    diff = venue.run("session/diff", **ref)
    assert [(each["change"], each["name"], each["position"]) for each in diff["differences"]] == [
        ("added", "assistant", 1),
        ("added", "user", 2),
    ]
    assert (diff["against"], diff["unchanged"], "cacheMiss" in diff) == (1, 1, False)
    assert "against" not in venue.run("session/diff", **ref, index=1)


def test_a_cache_miss_points_at_the_word_that_changed(venue):
    rules = " Follow the rules." * 300
    first = stored(venue, [user("a"), said("b", **used(3000, 2900))], system=f"{rules} It is Monday.{rules}")
    later = [user("c"), said("d", **used(3100, 0))]
    ref = venue.run("session/fork", **first, append=later, system=f"{rules} It is Tuesday.{rules}")
    diff = venue.run("session/diff", **ref)
    cause = diff["differences"][diff["cacheMiss"]["cause"]]
    assert (cause["part"], changed(cause)) == ("system", [("removed", "Monday"), ("added", "Tuesday")])
    assert sum(len(piece["text"]) for piece in cause["words"]) < 300
    assert venue.run("session/findings", **ref)["counts"] == {"cache-miss": 1}


def test_a_miss_with_an_unchanged_prompt_blames_no_difference(venue):
    turns = [
        user("a"),
        said("b", ts=0, **used(3000, 2900)),
        user("c"),
        said("d", ts=900_000, **used(3100, 0)),
    ]
    assert venue.run("session/diff", **stored(venue, turns))["cacheMiss"] == {
        "read": 0,
        "sentBefore": 3000,
        "secondsBetween": 900,
    }


def test_across_a_compaction_the_folded_messages_are_one_difference(venue):
    ref = stored(venue, FARE * 5)
    venue.run("agent/compact-session", **ref, summary="Fares.")
    ref = venue.run("session/fork", **ref, append=[user("c"), said("d")])
    shown = [
        (each["change"], each["name"], each.get("count"))
        for each in venue.run("session/diff", **ref)["differences"]
    ]
    assert shown == [("removed", "user", 19), ("added", "summary", None), ("added", "user", None)]


def test_the_breakdown_adds_up_and_falls_at_a_compaction(venue):
    turns = [
        user("q" * 400),
        *exchange("a", "read", {}, "x" * 8000),
        said("ok", model="gpt-4o", **used(2400, 0)),
    ]
    ref = stored(venue, turns, system="s" * 800, tools=[TOOL])
    found = venue.run("session/breakdown", **ref)
    parts = {part["name"]: part["tokens"] for part in found["parts"]}
    assert (parts["system"], parts["user"], parts["tool"]) == (200, 104, 2004)
    assert sum(parts.values()) == found["estimated"] == found["growth"][-1]["estimated"]
    assert (found["measured"], found["window"], found["largest"][0]["index"]) == (2400, 128_000, 2)
    assert (found["results"], found["definitions"][0]["name"]) == ([{"name": "read", "tokens": 2004}], "fare")
    venue.run("session/compact", **ref, summary="Read it.", keep=1)
    after = venue.run("session/breakdown", **ref)
    assert after["growth"][-1]["estimated"] == after["estimated"] < 300 and "measured" not in after
    assert venue.run("session/breakdown", **ref, at=3)["estimated"] == after["growth"][1]["estimated"]


def test_compare_lines_up_turns_whatever_their_ids_and_opens_where_they_part(venue):
    lead = [turn for n in range(15) for turn in (user(f"q{n}"), said(f"a{n}"))]
    left = stored(venue, [*lead, *exchange("x", "fare", {}, "It costs 31 pounds"), user("gone"), said("end")])
    right = stored(
        venue, [*lead, *exchange("y", "fare", {}, "It costs 9 pounds"), said("end")], system="New."
    )
    compared = venue.run(
        "session/compare", **right, otherAgentId=left["agentId"], otherSessionId=left["sessionId"]
    )
    assert (compared["partsAt"], compared["start"]) == (31, 29)
    assert [row["state"] for row in compared["rows"]] == ["same", "same", "changed", "left", "same"]
    assert changed(compared["rows"][2]) == [("removed", "31"), ("added", "9")]
    assert [compared["rows"][4][side]["index"] for side in ("left", "right")] == [33, 32]
    assert [each["part"] for each in compared["setup"]] == ["system"]
    assert "partsAt" not in venue.run("session/compare", **venue.run("session/fork", **left))
    with pytest.raises(Refusal, match="has no parent"):
        venue.run("session/compare", **left)
