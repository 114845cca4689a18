import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents import jsontext
from tests.live.stage import ECHO, GOALTREE, Held, calls
from tests.support.provider import Raw
from tests.support.server import OWNER, Refusal, wait_for

UNKNOWN = "ab" * 16


def test_a_chat_starts_a_session_and_continues_it(cast):
    bob = cast("one", "two")
    first = bob.run("chat", message="a")
    second = bob.run("chat", message={"n": 2**70}, sessionId="0x" + first["sessionId"].upper())
    assert (first["response"], second["response"], second["sessionId"]) == ("one", "two", first["sessionId"])
    turns = bob.turns(first["sessionId"])
    assert [turn["content"] for turn in turns] == ["a", "one", {"n": 2**70}, "two"]
    assert [turn["source"] for turn in turns] == ["chat", "transition"] * 2
    assert (turns[0]["caller"], [turns[0]["jobId"]]) == (OWNER, first["answered"])
    assert bob.job(first["answered"][0])["output"] == first


def test_an_unknown_session_fails_a_chat_but_is_made_by_a_message(cast):
    bob = cast()
    with pytest.raises(Refusal, match="Unknown session") as refused:
        bob.run("chat", message="a", sessionId=UNKNOWN)
    assert refused.value.body["errorCode"] == "agent:unknown-session"
    with pytest.raises(Refusal, match="32 hex digits"):
        bob.run("message", message="a", sessionId="abcd")
    assert bob.run("message", message="", sessionId=UNKNOWN)["delivered"] is True
    bob.settled()
    assert bob.said(UNKNOWN) == ["", "ok"]


def test_awkward_text_is_kept_exactly(cast):
    bob, text = cast(), "half \ud83e and \0"
    session = bob.run("chat", message=text)["sessionId"]
    assert bob.said(session)[0] == bob.timeline()[0]["messages"][0]["message"] == text


def test_a_chat_with_one_tool_call_is_one_timeline_entry(cast):
    bob = cast(calls("test_echo", x=1), "done", tools=[ECHO], systemPrompt="Be brief.")
    chat = bob.run("chat", message="go")
    (entry,) = bob.timeline()
    asking, answering = entry["inferences"]
    assert asking["reply"]["toolCalls"][0]["arguments"] == asking["calls"][0]["result"] == {"x": 1}
    assert answering["reply"]["content"] == entry["result"] == "done"
    assert (entry["sessionId"], entry["op"]) == (chat["sessionId"], "v/ops/llmagent/chat")
    assert entry["context"][0]["content"].startswith("Be brief.")
    assert [tool["name"] for tool in entry["tools"]] == ["test_echo"]
    assert entry["tokens"] == bob.job(chat["answered"][0])["tokens"] == {"input": 6, "output": 4, "total": 10}
    assert bob.run("info")["timelineLength"] == 1


def test_a_subgoal_shows_in_the_timeline_and_the_tokens_but_not_the_session(cast):
    script = [calls("subgoal", description="inner"), calls("test_echo", x=1), "sub done", "root done"]
    bob = cast(*script, operation=GOALTREE, tools=["subgoal", ECHO])
    session = bob.run("chat", message="go")["sessionId"]
    turns = bob.turns(session)
    assert [turn["role"] for turn in turns] == ["user", "assistant", "tool", "assistant"]
    assert turns[2]["structuredContent"] == {"status": "complete", "result": "sub done"}
    root = bob.timeline()[0]["inferences"]
    assert (len(root), len(root[0]["calls"][0]["frame"]["inferences"])) == (2, 2)
    assert bob.run("context", sessionId=session)["sessionTokens"]["total"] == 20
    assert bob.venue.run("session/list", agentId=bob.name)["sessions"][0]["tokens"] == 20


def test_the_compact_tool_folds_the_session_after_its_batch(cast):
    bob = cast("one", calls("compact", summary="So far."), "two", tools=["compact"])
    session = bob.run("chat", message="forget me")["sessionId"]
    bob.run("chat", message="tidy up", sessionId=session)
    *_, result, record, answer = bob.turns(session)
    assert (result["role"], record["turns"], answer["content"]) == ("tool", 5, "two")
    assert b"[Compacted: 5 turns] So far." in bob.requests[-1].data
    assert b"forget me" not in bob.requests[-1].data


def test_chats_that_wait_together_share_a_reply(cast):
    bob = cast(held := Held("first"), "shared")
    session = bob.run("message", message="a")["sessionId"]
    held.reached()
    jobs = [bob.start("chat", message=text, sessionId=session) for text in "bc"]
    assert (bob.job(jobs[0])["status"], bob.run("info")["status"]) == ("PENDING", "RUNNING")
    held.release()
    assert [bob.outcome(job)["output"]["answered"] for job in jobs] == [jobs, jobs]
    assert bob.said(session) == ["a", "first", "b", "c", "shared"]


def test_agents_run_side_by_side(cast):
    everyone_asked = threading.Barrier(5, timeout=30)
    actors = [cast(lambda body: str(everyone_asked.wait())) for _ in range(5)]
    jobs = [(bob, bob.start("chat", message="go")) for bob in actors]
    assert sorted(bob.outcome(job)["output"]["response"] for bob, job in jobs) == list("01234")


def test_a_cycle_keeps_the_config_that_it_began_with(cast):
    bob = cast(held := Held(calls("test_echo")), tools=[ECHO], systemPrompt="OLD")
    job = bob.start("chat", message="go")
    held.reached()
    assert bob.run("update", config={"systemPrompt": "NEW"})["running"] is True
    held.release()
    bob.outcome(job)
    bob.run("chat", message="again")
    assert [b"OLD" in sent.data for sent in bob.requests] == [True, True, False]


def test_only_the_busy_session_refuses_compaction(cast):
    bob = cast("a", "b", held := Held())
    idle, busy = (bob.run("chat", message="hi")["sessionId"] for _ in range(2))
    job = bob.start("chat", message="go", sessionId=busy)
    held.reached()
    with pytest.raises(Refusal, match="Session is active") as refused:
        bob.run("compact-session", sessionId=busy, summary="s")
    assert (refused.value.status, bob.said(busy)) == (409, ["hi", "b", "go"])
    assert bob.run("compact-session", sessionId=idle, summary="s")["compacted"]
    held.release()
    bob.outcome(job)
    assert bob.run("compact-session", sessionId=busy, summary="s")["archivedTurns"] == 4


def test_a_message_that_races_a_compaction_is_stored_once(live):
    name = live.agent(llmOperation="v/test/ops/llm")
    ref = {"agentId": name, "sessionId": live.run("agent/chat", agentId=name, message="hi")["sessionId"]}
    together, made = threading.Barrier(2, timeout=30), []

    def compact(summary):
        together.wait()
        job = live.invoke("agent/compact-session", **ref, summary=summary)
        assert job.get("error", "Session is active").startswith("Session is active")
        made.extend([summary] if job.get("output", {}).get("compacted") else [])

    with ThreadPoolExecutor() as pool:
        for number in range(50):
            compaction = pool.submit(compact, f"summary {number}")
            together.wait()
            live.run("agent/chat", **ref, message=f"rope {number}")
            compaction.result()
    entries = live.history(ref) + live.run("agent/history", **ref, start=100, limit=100)["entries"]
    said = ["hi", *(f"rope {number}" for number in range(50))]
    assert [turn["content"] for turn in entries if "role" in turn] == [text for text in said for _ in "ua"]
    records = [(index, entry) for index, entry in enumerate(entries) if "summary" in entry]
    assert [record["summary"] for _, record in records] == made
    assert all(entries[index - 1]["role"] == "assistant" for index, _ in records)


@pytest.mark.parametrize("harness", ["v/ops/llmagent/chat", GOALTREE])
def test_a_query_sees_an_open_call_as_an_error_and_no_queued_message(cast, harness):
    wait = calls("test_delay", delay=60_000, operation=ECHO)
    bob = cast(wait, operation=harness, tools=["v/test/ops/delay"])
    session = bob.run("message", message="earlier")["sessionId"]
    wait_for(lambda: len(bob.turns(session)) == 2)
    bob.run("message", message="queued", sessionId=session)
    assert bob.run("query", message="status?", sessionId="0x" + session) == "ok"
    prompt = bob.requests[-1].data
    assert (b"earlier" in prompt, b"may still be running" in prompt, b"queued" in prompt) == (
        True,
        True,
        False,
    )
    bob.run("delete")


def test_a_query_does_not_see_an_unfinished_subgoal(cast):
    script = [calls("subgoal", description="dig"), calls("test_echo", word="buried"), held := Held()]
    bob = cast(*script, operation=GOALTREE, tools=["subgoal", ECHO])
    session = bob.run("message", message="go")["sessionId"]
    held.reached()
    bob.run("query", message="status?", sessionId=session)
    held.release()
    assert [b"buried" in sent.data for sent in bob.requests[2:4]] == [True, False]


def test_a_message_that_arrives_during_a_query_is_neither_seen_nor_lost(cast):
    bob = cast("hello", held := Held(calls("test_echo")), tools=[ECHO])
    session = bob.run("chat", message="hi")["sessionId"]
    query = bob.start("query", message="status?", sessionId=session)
    held.reached()
    bob.run("suspend")
    bob.run("message", message="meanwhile", sessionId=session)
    held.release()
    assert bob.outcome(query)["output"] == "ok"
    assert not any(b"meanwhile" in sent.data for sent in bob.requests)
    bob.run("resume")
    bob.settled()
    assert bob.said(session) == ["hi", "hello", "meanwhile", "ok"]


def test_a_chat_that_would_wait_for_itself_is_refused_at_once(cast, models):
    ann, bob = cast(tools=["v/ops/agent/chat"]), cast(tools=["v/ops/agent/chat"])
    models.scripts[ann.name] = [calls("agent_chat", agentId=bob.name, message="ping")]
    models.scripts[bob.name] = [calls("agent_chat", agentId=ann.name, message="pong")]
    assert ann.run("chat", message="go")["response"] == "ok"
    assert "could never answer" in bob.timeline()[0]["inferences"][0]["calls"][0]["result"]


def test_of_agents_that_start_chats_in_a_ring_the_last_is_refused(cast, models):
    ring, jobs, turns = [cast(tools=["v/ops/agent/chat"]) for _ in range(3)], [], []
    for one, other in zip(ring, ring[1:] + ring[:1], strict=True):
        turns.append(Held(calls("agent_chat", agentId=other.name, message="ping")))
        models.scripts[one.name] = [turns[-1]]
        jobs.append(one.start("chat", message="go"))
    for turn in turns:
        before = ring[0].venue.get("/api/v1/jobs")["total"]
        turn.release()
        wait_for(lambda before=before: ring[0].venue.get("/api/v1/jobs")["total"] > before)
    assert [one.outcome(job)["status"] for one, job in zip(ring, jobs, strict=True)] == ["COMPLETE"] * 3
    results = [str(one.timeline()[0]["inferences"][0]["calls"][0]["result"]) for one in ring]
    assert ["could never answer" in result for result in results] == [False, False, True]


def test_an_agent_that_gave_up_on_a_chat_can_be_answered_by_one(cast, models):
    ann, bob = cast(tools=["v/ops/agent/chat"], toolCallTimeoutMs=1000), cast(tools=["v/ops/agent/chat"])
    models.scripts[ann.name] = [calls("agent_chat", agentId=bob.name, message="ping"), "gave up", "thanks"]
    models.scripts[bob.name] = [late := Held(calls("agent_chat", agentId=ann.name, message="pong"))]
    assert ann.run("chat", message="go")["response"] == "gave up"
    late.release()
    bob.settled()
    assert bob.timeline()[0]["inferences"][0]["calls"][0]["result"]["response"] == "thanks"


def test_an_agent_that_messages_itself_stops_at_the_depth_limit(cast, models):
    bob = cast(tools=["v/ops/agent/message"])
    again = calls("agent_message", agentId=bob.name, message="again")
    models.scripts[bob.name] = [again, "ok"] * 20
    bob.run("chat", message="go")
    assert bob.settled()["timelineLength"] == 5
    assert "agent_depth" in bob.timeline()[-1]["inferences"][0]["calls"][0]["result"]


def test_a_summary_is_saved_until_a_new_turn_arrives(cast):
    bob = cast("hello", "first summary", "again", "second summary")
    ref = {"sessionId": bob.run("chat", message="hi")["sessionId"]}
    made = bob.run("summarise", **ref)
    assert (made["response"], made["turns"], len(bob.turns(ref["sessionId"]))) == ("first summary", 2, 2)
    bob.run("compact-session", **ref, summary=made["response"])
    assert bob.run("summarise", **ref) == made
    assert len(bob.run("summarise", **ref, includeSteps=True)["steps"]) == 1
    assert len(bob.requests) == 2
    bob.run("chat", **ref, message="more")
    assert bob.run("summarise", **ref)["response"] == "second summary"
    with pytest.raises(Refusal, match="Unknown session"):
        bob.run("summarise", sessionId=UNKNOWN)


def test_a_fork_has_the_merged_config_and_no_sessions_or_tasks(cast, live):
    bob = cast("private", held := Held(), systemPrompt="old", temperature=0.5)
    session = bob.run("chat", message="hi")["sessionId"]
    bob.run("request", input="task", timeout=0)
    held.reached()
    bare, whole = bob.name + "-bare", bob.name + "-whole"
    forked = live.run("agent/fork", sourceId=f"g/{bob.name}", agentId=bare, config={"systemPrompt": "new"})
    live.run("agent/fork", sourceId=bob.name, agentId=whole, includeTimeline=True)
    assert (forked["forkedFrom"], forked["status"], forked["created"]) == (bob.name, "SLEEPING", True)
    info = live.run("agent/info", agentId=bare)
    assert info["config"] == bob.run("info")["config"] | {"systemPrompt": "new"}
    assert (info["tasks"], info["timelineLength"], live.run("agent/sessions", agentId=bare)["total"]) == (
        0,
        0,
        0,
    )
    assert live.run("agent/timeline", agentId=whole)["entries"] == bob.timeline()
    bob.run("delete-session", sessionId=session)
    assert "private" not in str(live.run("agent/timeline", agentId=whole))
    for source, target, error in (("nobody", "x", "not found"), (bob.name, bare, "already exists")):
        with pytest.raises(Refusal, match=error):
            live.run("agent/fork", sourceId=source, agentId=target)
    bob.run("delete")
    held.release()


def test_a_thought_signature_goes_back_on_its_own_call_alone(cast):
    signed = {"extra_content": {"google": {"thought_signature": "Z2Vt"}}}
    function = {"name": "test_echo", "arguments": "{}"}
    made = [{"id": id_, "type": "function", "function": function} for id_ in "ab"]
    message = {"role": "assistant", "tool_calls": [made[0] | signed, made[1]]}
    body = jsontext.encode({"choices": [{"message": message, "finish_reason": "tool_calls"}]})
    bob = cast(Raw([body], content_type="application/json"), tools=[ECHO])
    bob.run("chat", message="again", sessionId=bob.run("chat", message="go")["sessionId"])
    for sent in bob.requests[1:]:  # From the running cycle, and then from the store.
        (reply,) = (message for message in sent.body["messages"] if "tool_calls" in message)
        assert reply["tool_calls"] == message["tool_calls"]
