"""What holds for every page, whichever feature added it."""

import itertools
import random
import re

from agents.web.kit import routes
from tests.support import histories


def test_every_turn_of_a_broken_history_is_drawn_once_going_either_way(venue):
    rng = random.Random(1)
    turns = [turn for _ in range(40) for turn in histories.history(rng)]
    document = {"format": "venue", "version": 1, "agent": {"agentId": "a", "config": {}}}
    ref = venue.load(document | {"session": {"sessionId": "00" * 16, "conversation": turns}})

    def rows(query):
        html = venue.http.get(venue.page_url(ref) + "turns/?" + query).text
        return [
            (int(first), int(end)) for first, end in re.findall(r'data-index="(\d+)" data-end="(\d+)"', html)
        ]

    up, down = rows(""), rows("from=0")
    while up[0][0]:
        up = rows(f"before={up[0][0]}") + up
    while down[-1][1] < len(turns):
        down += rows(f"from={down[-1][1]}")
    for drawn in (up, down):
        assert [*itertools.chain(*(range(*row) for row in drawn))] == list(range(len(turns)))
    for index in rng.sample(range(len(turns)), 8):
        assert f'id="turn-{index}"' in venue.http.get(venue.page_url(ref), params={"turn": index}).text
        assert venue.http.get(venue.page_url(ref), params={"at": index}).status_code == 200


def test_a_batch_larger_than_a_window_keeps_every_result_under_its_call(venue):
    calls = [{"id": f"c{n}", "type": "function", "function": {"name": "look"}} for n in range(60)]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "seen"} for call in calls]
    ref = venue.load(
        [{"role": "user", "content": "Go"}, {"role": "assistant", "tool_calls": calls}, *results]
    )
    for query in ("", "from=0", "turn=50"):
        html = venue.http.get(venue.page_url(ref) + "turns/?" + query).text
        assert html.count('"outcome">ok') == 60, query


def test_a_step_that_failed_reopens_with_its_cause(venue):
    ref = venue.load([{"role": "user", "content": "A private matter"}])
    job = venue.invoke("agent/step", **ref, assistant="Hello", prior=[7])
    page = venue.http.get(venue.page_url(ref), params={"job": job["id"]})
    assert "prior[0] must be an object" in page.text
    assert "A private matter" in page.text


def test_a_browser_gets_an_error_as_a_page_and_a_program_as_json(venue):
    page = venue.http.get("/nowhere/", headers={"Accept": "text/html"})
    assert (page.status_code, "<h1>Not found</h1>" in page.text) == (404, True)
    assert venue.http.get("/nowhere/").json() == {"error": "Nothing is at /nowhere/"}
    assert "Agent nobody not found" in venue.http.get("/agents/nobody/").text


def test_an_agent_with_an_awkward_name_has_a_working_page(venue):
    name = 'a b?#%<i>"é'
    venue.run("agent/create", agentId=name)
    page = venue.http.get(routes.url_for(name))
    assert page.status_code == 200
    assert "<i>" not in page.text


def test_a_chat_that_no_model_could_answer_stores_nothing_and_suspends_nothing(venue):
    agent = venue.agent(llmOperation="v/ops/langchain/openai", model="any")
    refused = venue.http.post(f"/agents/{agent}/chat/", data={"message": "Hello"})
    assert (refused.status_code, "OPENAI_API_KEY is not set" in refused.text) == (400, True)
    assert venue.run("agent/sessions", agentId=agent)["total"] == 0
    assert venue.run("agent/info", agentId=agent)["status"] == "SLEEPING"


def test_the_list_of_jobs_says_what_each_asked_however_long_it_was(venue):
    ref = {"agentId": venue.agent(llmOperation="v/test/ops/llm")}
    ref["sessionId"] = venue.run("agent/chat", **ref, message="Hello")["sessionId"]
    venue.run("agent/step", **ref, assistant="Long " * 2000)
    venue.run("session/sample", **ref, at=1, n=2)
    venue.run("session/explain", **ref, at=1, when={"not": {"tool": "refund"}}, maxCalls=20)
    page = venue.http.get("/jobs/", params={"agent": ref["agentId"]}).text
    for gist in ("Long Long", "2 replies, at turn 1", "Why it does not call refund, at turn 1"):
        assert f">{gist}" in page
