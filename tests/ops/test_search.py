import json
import secrets

import pytest

from tests.support.server import Refusal
from tests.support.turns import FARE, exchange, said, stored, user


def test_a_hit_names_its_turn_and_marks_the_text_in_its_snippet(venue):
    ref = stored(venue, [user("x " * 200 + "Große  Fähre\nnach Oban" + " y" * 200)])
    (hit,) = venue.run("session/search", query="GROSSE fähre NACH", agentId=ref["agentId"])["hits"]
    assert (hit["sessionId"], hit["index"], hit["role"]) == (ref["sessionId"], 0, "user")
    assert hit["snippet"][slice(*hit["match"])] == "Große Fähre nach"
    assert len(hit["snippet"]) <= 202


def test_filters_narrow_by_tool_failure_and_date(venue):
    turns = [
        {**user("seat 1"), "ts": 1000},
        *exchange("a", "fare", {"seat": 2}, "Error: no seat"),
        *exchange("b", "book", {}, "seat 3"),
        said("seat 4", ts=5000),
    ]
    ref = stored(venue, turns)

    def indexes(query="seat", **filters):
        return [
            h["index"]
            for h in venue.run("session/search", query=query, agentId=ref["agentId"], **filters)["hits"]
        ]

    assert indexes() == [5, 4, 2, 1, 0]
    assert indexes(tool="fare") == [2, 1]
    assert indexes("", failed=True) == [2]
    assert indexes(since=2000, until=6000) == [5]
    assert indexes(since=2**60) == []
    with pytest.raises(Refusal, match="query is required"):
        indexes("  ")


def test_search_and_lists_cover_only_the_callers_own_agents(venue):
    word, other = secrets.token_hex(8), venue.user()
    mine, theirs = stored(venue, [user(word)]), stored(other, [user(word)])
    assert [hit["sessionId"] for hit in other.run("session/search", query=word)["hits"]] == [
        theirs["sessionId"]
    ]
    assert [each["sessionId"] for each in other.run("session/list")["sessions"]] == [theirs["sessionId"]]
    address = f"did:venue:owner/g/{mine['agentId']}"
    for op, given in {
        "session/search": {"query": word, "agentId": address},
        "session/compare": {**theirs, "otherAgentId": address, "otherSessionId": mine["sessionId"]},
        "session/import-file": {"path": __file__},
    }.items():
        with pytest.raises(Refusal) as refusal:
            other.run(op, **given)
        assert refusal.value.status == 403


def test_sessions_sort_and_filter(venue):
    short = stored(venue, [user("Ärger 100%"), said("ok", tokens={"input": 900, "output": 1})])
    agent = short["agentId"]
    venue.run("agent/rename-session", **short)
    failing = stored(venue, [user("zebra"), *exchange("a", "fare", {}, "Error: no")], agent)
    long = stored(venue, FARE, agent)

    def listed(**given):
        return [each["sessionId"] for each in venue.run("session/list", agentId=agent, **given)["sessions"]]

    short, failing, long = (ref["sessionId"] for ref in (short, failing, long))
    assert listed() == [long, failing, short]
    assert listed(sort="turns", ascending=True) == [short, failing, long]
    assert listed(sort="tokens", limit=1) == listed(title="0%") == listed(title="Ärger") == [short]
    assert listed(sort="failures", limit=1) == listed(failed=True) == [failing]
    assert listed(title=".*") == listed(until=1) == []


def test_an_outline_pages_through_failures_and_a_turn_comes_whole_in_pieces(venue):
    turns = [turn for n in range(3) for turn in exchange(f"c{n}", "fare", {}, "Error: " + "é" * 30_000)]
    ref = stored(venue, turns)
    page = venue.run("session/outline", **ref, failed=True, start=0, limit=2)
    assert ([line["index"] for line in page["turns"]], page["next"]) == ([1, 3], 5)
    assert len(page["turns"][0]["text"]) < 150 < 30_000 < page["turns"][0]["characters"]
    text, piece = "", {"next": 0}
    while "next" in piece:
        piece = venue.run("session/turn", **ref, index=1, offset=piece["next"])
        text += piece["json"]
    assert json.loads(text) == turns[1]
