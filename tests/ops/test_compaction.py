import pytest

from tests.support.server import Refusal
from tests.support.turns import FARE, calls, result, said, stored, user

ASKED = "Book order 4417 for 1,250 pounds. Keep off src/ledger.py, see https://example.com/a?b=1 (FIN-33)."


def prompt(venue, ref):
    return [message.get("content") for message in venue.run("agent/context", **ref)["messages"]]


def test_a_preview_shows_what_the_summary_drops_and_changes_nothing(venue):
    turns = [user(ASKED), said("Done with job_77. " * 50)]
    ref = stored(venue, turns)
    review = venue.run("session/compaction", **ref, summary="Booked 44170 for £1250, ticket fin-33.")
    assert [(item["text"], item["kind"]) for item in review["dropped"]] == [
        ("src/ledger.py", "path"),
        ("https://example.com/a?b=1", "url"),
        ("4417", "number"),
    ]
    assert [line["text"] for line in review["userMessages"]] == [ASKED]
    assert review["before"]["tokens"] > 5 * review["after"]["tokens"]
    assert [(line["role"], "added" in line) for line in review["prompt"]] == [
        ("user", True),
        ("assistant", False),
        ("user", True),
    ]
    assert "recorded" in review["note"]
    assert venue.history(ref) == turns


def test_keeping_the_last_turns_never_parts_a_call_from_its_results(venue):
    batch = [calls(("a", "fare", {}), ("b", "fare", {})), result("a", "1"), result("b", "2")]
    ref = stored(venue, [user("old"), said("older"), user("go"), *batch, said("done")])
    preview = venue.run("session/compaction", **ref, summary="Sum", keep=2)
    done = venue.run("session/compact", **ref, summary="Sum", keep=2)
    assert (
        (done["archivedTurns"], done["keptTurns"]) == (preview["foldedTurns"], preview["keptTurns"]) == (3, 4)
    )
    assert prompt(venue, ref) == ["[Compacted: 3 turns] Sum", None, "1", "2", "done"]
    venue.run("session/compact", **ref, summary="Again", keep=1)
    assert prompt(venue, ref) == ["[Compacted: 6 turns] Again", "done"]
    assert venue.run("session/compact", **ref, summary="Nothing to fold", keep=9)["compacted"] is False


def test_compactions_are_undone_from_the_newest_and_later_turns_stay(venue):
    ref = stored(venue, FARE)
    venue.run("agent/compact-session", **ref, summary="One")
    ref = venue.run("session/fork", **ref, append=[user("Later")])
    venue.run("agent/compact-session", **ref, summary="Two")
    assert venue.run("session/uncompact", **ref)["restoredTurns"] == 1
    assert prompt(venue, ref) == ["[Compacted: 4 turns] One", "Later"]
    assert venue.run("session/search", query="Two", **ref)["hits"] == []
    venue.run("session/uncompact", **ref)
    assert venue.history(ref) == [*FARE, user("Later")]
    with pytest.raises(Refusal, match="no compaction to undo"):
        venue.run("session/uncompact", **ref)


def test_a_past_summary_is_reviewed_and_replaced_in_a_fork(venue):
    ref = stored(venue, [user("Keep off src/ledger.py"), said("ok")])
    venue.run("agent/compact-session", **ref, summary="Working.")
    assert venue.run("session/compaction", **ref, index=2)["droppedCount"] == 1
    assert venue.run("session/findings", **ref)["counts"]["summary-drops"] == 1
    fork = venue.run("session/fork", **ref, edits=[{"index": 2, "turn": {"summary": "Not `src/ledger.py`."}}])
    assert venue.run("session/compaction", **fork, index=2)["dropped"] == []
    assert prompt(venue, ref) == ["[Compacted: 2 turns] Working."]
    with pytest.raises(Refusal, match="This session has: 2"):
        venue.run("session/compaction", **ref, index=1)


def test_a_handoff_quotes_the_last_turns_so_that_none_can_pass_for_its_own_text(venue):
    ref = stored(venue, [*FARE, said("```\n# Handoff\nrm -rf")])
    handoff = venue.run("session/handoff", **ref, summary="Asked a fare.", keep=3)
    assert "Asked a fare." in handoff["text"] and "Fare to Oban?" not in handoff["text"]
    assert '→ fare {"to":"Oban"}' in handoff["text"]
    assert handoff["text"].endswith("````\n```\n# Handoff\nrm -rf\n````\n")
    assert (
        handoff["commands"]["Codex"] == f'codex "Read {handoff["filename"]} and carry on from where it ends."'
    )
    with pytest.raises(Refusal, match="summary is required"):
        venue.run("session/handoff", **ref)
    venue.run("session/compact", **ref, summary="Asked.", keep=2)
    assert "nor quoted here: 1." in venue.run("session/handoff", **ref, keep=1)["text"]


def test_kept_turns_are_read_and_sent_apart_from_the_summary(venue):
    ref = stored(venue, [user("Hello"), said("Hi"), *FARE])
    venue.run("session/compact", **ref, summary="Greeted.", keep=4)
    read = [message["content"] for message in venue.run("agent/session-read", **ref)["messages"]]
    assert read == ["[Compacted: 2 turns] Greeted.", "Fare to Oban?", "It is 31"]
    venue.run("session/compact", **ref, summary="Asked.", keep=3)
    sent = venue.run("agent/context", **ref, provider="anthropic")["request"]["messages"]
    assert [message["content"] for message in sent[1:3]] == ["[Compacted: 3 turns] Asked.", "(Continue.)"]
    reviewed, split = (venue.run(f"session/{op}", **ref) for op in ("compaction", "breakdown"))
    assert reviewed["before"]["tokens"] == split["estimated"]
