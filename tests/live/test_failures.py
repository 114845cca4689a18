import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live.stage import ECHO, GOALTREE, Held, calls
from tests.support import postgres
from tests.support.provider import failing
from tests.support.server import Refusal, wait_for

CUT_OFF = {"content": "Once upon", "finishReason": "length"}
DELAY = "v/test/ops/delay"


@pytest.mark.parametrize(
    ("reply", "config", "error"),
    [
        (calls("test_error"), {}, "Error: test_error failed"),
        (calls("test_echo"), {"caps": []}, "Error: Capability denied"),
        (
            calls("test_delay", delay=60_000, operation=ECHO),
            {"toolCallTimeoutMs": 1000},
            "Error: tool call timed",
        ),
    ],
)
def test_a_failed_tool_is_shown_to_the_model_and_the_cycle_goes_on(cast, reply, config, error):
    bob = cast(reply, tools=[ECHO, DELAY, "v/test/ops/error"], **config)
    assert bob.run("chat", message="go")["response"] == "ok"
    assert error.encode() in bob.requests[1].data


def test_a_model_timeout_fails_only_the_jobs_that_the_cycle_took(cast):
    bob = cast(held := Held(), llmTimeoutMs=1000)
    taken = bob.start("chat", message="slow")
    bob.run("update", config={"llmTimeoutMs": None})
    queued = bob.start("chat", message="next")
    assert "timed out" in bob.outcome(taken)["error"]
    held.release()
    assert bob.outcome(queued)["status"] == "COMPLETE"
    assert bob.settled()["status"] == "SLEEPING"


@pytest.mark.parametrize(
    ("replies", "config", "error"),
    [
        ([failing(400, "Out of cheese")], {}, "Out of cheese"),
        ([calls("test_echo")] * 2, {"maxToolIterations": 2}, "iteration limit"),
        ([calls("test_echo")] * 2, {"maxToolIterations": 2, "operation": GOALTREE}, "Max iterations reached"),
        ([CUT_OFF] * 2, {}, "cut off twice"),
    ],
)
def test_a_fault_suspends_the_agent_and_fails_all_who_wait(cast, replies, config, error):
    bob = cast(held := Held(replies[0]), *replies[1:], tools=[ECHO], **config)
    jobs = [
        bob.start("chat", message="taken"),
        bob.start("chat", message="no"),
        bob.start("request", input="no"),
    ]
    session = bob.run("message", message="patient")["sessionId"]
    held.release()
    assert all(error in bob.outcome(job)["error"] for job in jobs)
    info = bob.run("info")
    assert (info["status"], info["tasks"], error in info["error"]) == ("SUSPENDED", 0, True)
    assert error in bob.timeline()[0]["error"]
    with pytest.raises(Refusal, match="is suspended") as refused:
        bob.run("chat", message="hello?")
    assert refused.value.body["errorCode"] == "agent:suspended"

    assert bob.run("resume")["status"] == "SLEEPING"
    assert "error" not in bob.settled()
    assert bob.said(session) == ["patient", "ok"]


def test_turns_survive_a_failure(cast):
    bob = cast(calls("test_echo", x=1), failing(400, "Broken"), tools=[ECHO])
    session = bob.run("message", message="go")["sessionId"]
    bob.settled()
    assert [turn["role"] for turn in bob.turns(session)] == ["user", "assistant", "tool"]


def test_one_cut_off_reply_is_discarded_but_paid_for(cast):
    bob = cast(CUT_OFF, "whole", maxToolIterations=1)
    session = bob.run("chat", message="go")["sessionId"]
    assert bob.said(session) == ["go", "whole"]
    assert bob.run("context", sessionId=session)["sessionTokens"]["total"] == 10


def test_an_agent_without_a_model_says_how_to_set_one(live):
    with pytest.raises(Refusal, match=r"Set config\.llmOperation"):
        live.run("agent/chat", agentId=live.agent(), message="hi")


@pytest.mark.parametrize(("op", "status"), [("suspend", "SUSPENDED"), ("delete", "TERMINATED")])
def test_halting_stops_the_cycle_and_drops_a_late_reply(cast, op, status):
    bob = cast(held := Held())
    jobs = [bob.start("chat", message="taken"), bob.start("request", input="queued")]
    held.reached()
    bob.run(op)
    (entry,) = bob.timeline()
    held.release()
    assert [bob.job(job)["status"] for job in jobs] == ["FAILED", "FAILED"]
    assert (bob.run("info")["status"], bob.said(entry["sessionId"])) == (status, ["taken"])
    assert entry["inferences"][0]["requestId"]


def test_a_call_cut_by_suspension_gets_an_error_and_never_runs_again(cast):
    bob = cast(calls("test_delay", delay=60_000, operation=ECHO), tools=[DELAY])
    session = bob.run("message", message="go")["sessionId"]
    wait_for(lambda: len(bob.turns(session)) == 2)
    bob.run("suspend")
    bob.run("message", message="later", sessionId=session)
    bob.run("resume", autoWake=False)
    assert (bob.run("info")["status"], len(bob.turns(session))) == ("SLEEPING", 2)
    bob.run("chat", message="now", sessionId=session)
    _, _, result, *rest = bob.said(session)
    assert ("outcome is unknown" in result, rest) == (True, ["later", "now", "ok"])


def test_removing_an_agent_in_mid_cycle_frees_its_name(cast, live):
    bob = cast(held := Held())
    with ThreadPoolExecutor() as pool:
        chat = pool.submit(bob.run, "chat", message="go")
        held.reached()
        assert bob.run("delete", remove=True)["removed"]
        held.release()
        assert "deleted" in str(chat.exception())
    bob.run("create", config={"llmOperation": "v/test/ops/llm"})
    assert bob.run("chat", message="fresh")["response"] == "fresh"


def test_deleting_a_session_fails_its_chats_and_erases_what_its_cycles_kept(cast, live, tmp_path):
    secret = "the password is swordfish"
    bob = cast(calls("test_echo", said=secret), secret, held := Held(secret), tools=[ECHO])
    first = bob.run("chat", message=secret)
    session = first["sessionId"]
    with ThreadPoolExecutor() as pool:
        chat = pool.submit(bob.run, "chat", message=secret, sessionId=session)
        held.reached()
        queued, elsewhere = (
            bob.start("chat", message=secret, sessionId=session),
            bob.start("chat", message="hi"),
        )
        bob.run("delete-session", sessionId=session)
        assert str(chat.exception()) == bob.job(queued)["error"] == "Session deleted"
    assert bob.outcome(elsewhere)["output"]["response"] == "ok"
    held.release()
    assert [entry.get("error") for entry in bob.timeline()] == ["Session deleted", "Session deleted", None]
    assert secret not in str([bob.timeline(), bob.job(first["answered"][0])])
    if not postgres.CLUSTER:
        sqlite3.connect(live.home / "venue.sqlite3").execute("VACUUM INTO ?", [str(tmp_path / "copy")])
        assert b"swordfish" not in (tmp_path / "copy").read_bytes()


@pytest.mark.parametrize(
    ("op", "reason"), [("delete-session", "Session deleted"), ("delete", "Agent deleted")]
)
def test_deleting_stops_the_jobs_that_it_erases(cast, op, reason):
    bob = cast("hello", held := Held(calls("test_echo")), tools=[ECHO])
    ref = {"sessionId": bob.run("chat", message="hi")["sessionId"]}
    asked, deleted = (ref, ref) if op == "delete-session" else ({}, {"remove": True})
    with ThreadPoolExecutor() as pool:
        query = pool.submit(bob.run, "query", message="and?", **asked)
        held.reached()
        bob.run(op, **deleted)
        try:
            assert str(query.exception(30)) == reason
        finally:
            held.release()
    assert len(bob.requests) == 2


def test_a_cancelled_chat_leaves_the_queue_or_stops_its_cycle(cast):
    bob = cast(held := Held())
    taken, queued, kept = (bob.start("chat", message=text) for text in ("taken", "withdrawn", "kept"))
    held.reached()
    assert [bob.cancel(job)["status"] for job in (queued, taken)] == ["CANCELLED", "CANCELLED"]
    assert bob.outcome(kept)["output"]["response"] == "ok"
    held.release()
    assert [entry["messages"][0]["message"] for entry in bob.timeline()] == ["taken", "kept"]
    assert (bob.job(taken)["status"], bob.run("info")["status"]) == ("CANCELLED", "SLEEPING")
