from http.client import HTTPConnection

import pytest

from agents import jsontext
from agents.errors import Conflict
from agents.models import Entry, Session
from agents.store import compaction, sessions
from tests.support.server import OWNER, Refusal

CHAT = [{"role": role, "content": f"{role} {n}"} for n in range(2) for role in ("user", "assistant")]


def counts(result):
    return result["compacted"], result["archivedTurns"], result["turnCount"]


def test_one_record_holds_the_turns_and_only_the_summary_is_sent(venue):
    ref = venue.load(CHAT)
    before = venue.export(ref)["session"]["conversation"]
    job = venue.invoke("agent/compact-session", **ref, summary="Two chats.")
    assert job["output"].keys() == {*ref, "address", "compacted", "archivedTurns", "turnCount"}
    assert counts(job["output"]) == (True, 4, 4)
    (record,) = venue.export(ref)["session"]["conversation"]
    assert record.pop("created") > 0
    assert record == {
        "summary": "Two chats.",
        "turns": 4,
        "items": before,
        "caller": OWNER,
        "jobId": job["id"],
    }
    summary = {"role": "assistant", "content": "[Compacted: 4 turns] Two chats."}
    assert venue.run("agent/context", **ref)["messages"] == [summary]


def test_compacting_again_nests_the_record_or_changes_nothing(venue):
    ref = venue.load(CHAT)
    venue.run("agent/compact-session", **ref, summary="First")
    once = venue.export(ref)
    assert counts(venue.run("agent/compact-session", **ref, summary="Discarded")) == (False, 0, 4)
    assert venue.export(ref) == once

    grown = venue.run("session/fork", **ref, append=CHAT[:2])
    ref["sessionId"] = grown["sessionId"]
    assert counts(venue.run("agent/compact-session", **ref, summary="Second")) == (True, 2, 6)
    (record,) = venue.export(ref)["session"]["conversation"]
    assert record["items"][0] == once["session"]["conversation"][0]
    assert [m["content"] for m in venue.run("agent/context", **ref)["messages"]] == [
        "[Compacted: 6 turns] Second"
    ]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"summary": " \n"}, "summary is required"),
        ({"summary": None}, "summary is required"),
        ({"sessionId": None}, "sessionId is required"),
        ({"sessionId": "ab" * 16}, "Session not found"),
    ],
)
def test_bad_input_changes_nothing(venue, change, named):
    ref = venue.load(CHAT)
    with pytest.raises(Refusal, match=named):
        venue.run("agent/compact-session", **{**ref, "summary": "Fine", **change})
    assert len(venue.history(ref)) == 4


def test_an_empty_session_is_left_alone_and_a_busy_one_refuses(agent):
    session = sessions.create(agent)
    assert compaction.compact(session, "Nothing", OWNER, "") == 0
    session.busy = True
    with pytest.raises(Conflict, match="Session is active"):
        compaction.compact(session, "Nothing", OWNER, "")


def test_a_write_that_fails_halfway_leaves_the_session_as_it_was(agent, monkeypatch):
    session = sessions.create(agent)
    sessions.append(session, CHAT)
    before = (list(Session.objects.values()), list(Entry.objects.values()))

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(sessions.bulk, "update", full_disk)
    with pytest.raises(OSError, match="No space"), sessions.locked(session):
        compaction.compact(session, "Lost", OWNER, "")
    assert (list(Session.objects.values()), list(Entry.objects.values())) == before


def test_a_client_that_hangs_up_leaves_the_compaction_whole_or_not_begun(venue):
    for unsent in (0, 1):
        ref = venue.load(CHAT)
        before = venue.export(ref)["session"]["conversation"]
        body = jsontext.encode(ref | {"summary": "Two chats."})
        client = HTTPConnection("127.0.0.1", venue.port)
        headers = {"Authorization": f"Bearer {venue.token}", "Content-Length": len(body)}
        client.request("POST", "/api/v1/ops/agent/compact-session", body[: len(body) - unsent], headers)
        client.close()
        venue.run("agent/compact-session", **ref, summary="Asked again.")
        (record,) = venue.export(ref)["session"]["conversation"]
        assert record["items"] == before
        assert record["summary"] in ("Asked again.", "Two chats.")[: 2 - unsent]
