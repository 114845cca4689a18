import pytest

from tests.support.server import Refusal

CALL = {"id": "c", "type": "function", "function": {"name": "weigh", "arguments": "{}"}}
CHAT = [
    {"role": "user", "content": "  Weigh   the\ncrate"},
    {"role": "assistant", "content": "Checking", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "12 kg"},
    {"role": "assistant", "content": "It is 12 kg"},
    {"role": "user", "content": "And the box?"},
]


@pytest.fixture
def ref(venue):
    return venue.load(CHAT)


def said(reading):
    return [message["content"] for message in reading["messages"]]


def test_a_reader_sees_answered_questions_and_their_answers(venue, ref):
    reading = venue.run("agent/session-read", agentId=ref["agentId"])
    assert said(reading) == [CHAT[0]["content"], "It is 12 kg"]
    assert (reading["title"], reading["turnCount"], reading["truncated"]) == ("Weigh the crate", 2, False)


@pytest.mark.parametrize(
    ("limits", "texts", "older"),
    [({"maxTurns": 1}, ["It is 12 kg"], True), ({"maxChars": 5}, ["It is"], True)],
)
def test_limits_keep_the_newest(venue, ref, limits, texts, older):
    reading = venue.run("agent/session-read", **ref, **limits)
    assert (said(reading), reading["truncated"], reading["older"]) == (texts, True, older)


def test_an_archive_opens_on_request(venue, ref):
    venue.run("agent/compact-session", **ref, summary="Weighed.")
    assert "It is 12 kg" not in said(venue.run("agent/session-read", **ref))
    assert "It is 12 kg" in said(venue.run("agent/session-read", **ref, archiveDepth=1))


def test_a_session_with_no_answer_is_in_the_history_alone(venue):
    ref = venue.load(CHAT[:1])
    assert venue.run("agent/sessions", agentId=ref["agentId"])["total"] == 0
    assert venue.run("agent/session-read", **ref) == {"found": False}
    assert len(venue.history(ref)) == 1


def test_history_pages_through_every_turn(venue, ref):
    venue.run("agent/compact-session", **ref, summary="Weighed.")
    first = venue.run("agent/history", **ref, start=0, limit=4)
    rest = venue.run("agent/history", **ref, start=first["next"])
    assert (first["size"], first["contextStart"], "next" in rest) == (6, 5, False)
    assert first["entries"] + rest["entries"] == venue.history(ref)
    assert rest["entries"] == venue.run("agent/history", **ref, limit=2)["entries"]
    assert "items" not in rest["entries"][-1]
    with pytest.raises(Refusal, match="limit"):
        venue.run("agent/history", **ref, limit=101)


def test_a_blank_title_restores_the_default(venue, ref):
    assert venue.run("agent/rename-session", **ref, title="Crates")["title"] == "Crates"
    assert "title" not in venue.run("agent/rename-session", **ref, title=" ")
    assert venue.run("agent/session-read", **ref)["title"] == "Weigh the crate"


def test_deleting_erases_the_session_from_its_jobs_but_not_from_its_forks(venue, ref):
    job = venue.invoke("agent/step", **ref, assistant="A private reply")
    fork = {**ref, "sessionId": venue.run("session/fork", **ref, at=4)["sessionId"]}
    kept = venue.history(fork)
    assert venue.run("agent/delete-session", **ref)["deleted"]
    assert venue.run("agent/history", **ref) == {"found": False}
    record = venue.get(f"/api/v1/jobs/{job['id']}")
    assert (record["error"], "private" in str(record)) == ("Session deleted", False)
    assert venue.history(fork) == kept
