import re

import pytest

from tests.support.turns import calls, result, said, stored, user

ODD = "half \ud83e, a NUL \0 and <script>"
SESSIONS = {
    "empty": [],
    "unanswered": [user("")],
    "odd": [
        user(ODD),
        calls((ODD, ODD, {ODD: 2**70}), model=ODD, tokens={"input": 10**30, "cacheRead": -1}, ts=10**30),
        result(ODD, "Error: " + ODD, ODD),
        said(ODD, tokens={"input": -5}, ts=0),
    ],
    "large": [user("go"), calls(("c", "read", {})), result("c", "x/" * 500_000, "read"), said("ok")],
}
PAGES = ["findings/", "meter/", "compare/", "compare/with/?title=%00(", "handoff/"]
PAGES += [f"panels/{name}/" for name in ("prompt", "context", "findings")]


@pytest.mark.parametrize("name", SESSIONS)
def test_every_view_answers_in_bounded_bytes(venue, name):
    source = stored(venue, SESSIONS[name], system=ODD)
    edits = [{"index": 2, "turn": result("c", "y " * 500_000, "read")}] * (name == "large")
    ref = venue.run("session/fork", **source, edits=edits)
    turn_pages = ["turns/2/fork/", "turns/3/prompt/"] * (len(SESSIONS[name]) > 3)
    for path in PAGES + turn_pages:
        page = venue.http.get(venue.page_url(ref) + path)
        assert (path, page.status_code) == (path, 200)
        assert len(page.content) < 60_000 and "and <script>" not in page.text
    review = venue.http.post(venue.page_url(ref) + "review/", data={"summary": "x", "keep": "2"})
    assert review.status_code == 200 and len(review.content) < 60_000
    hits = venue.http.get("/search/", params={"q": "a", "agent": ref["agentId"]})
    assert hits.status_code == 200 and "and <script>" not in hits.text


@pytest.mark.parametrize(
    "path",
    [
        "/search/?q=a&since=yesterday",
        "/search/?q=a&until=9999-12-31",
        "/search/?q=a&cursor=zz",
        "/search/?q=a&agent=nobody",
        "/search/?q=a&here=1&from=zz/x",
        "{page}compare/?other=zz",
        "{page}compare/?other=00&start=-1",
        "{page}turns/9/fork/",
        "{page}turns/9/prompt/",
        "{page}turns/0/review/",
        "{page}turns/0/request/",
        "{page}panels/findings/?provider=other",
    ],
)
def test_a_bad_address_is_refused(venue, path):
    page = venue.page_url(venue.load([user("Hi")], "awkward"))
    assert venue.http.get(path.format(page=page)).status_code in (400, 404)


def test_half_a_character_breaks_no_reader_and_shows_as_a_stand_in(venue):
    half = "half \ud83e of an emoji"
    ref = stored(venue, [user(half), calls(("c", "read", {})), result("c", half, "read"), said(half)])
    imported = venue.load([user(half), said("ok")], ref["agentId"])  # Its title is its first words.
    reads = {
        **dict.fromkeys(("agent/history", "agent/session-read", "session/outline", "session/export"), ref),
        "agent/context": ref | {"provider": "anthropic"},
        "agent/sessions": {"agentId": imported["agentId"]},
        "session/search": {"agentId": ref["agentId"], "query": "of an emoji"},
    }
    for op, given in reads.items():
        response = venue.post(f"/api/v1/ops/{op}", given)
        assert re.search(r"half (\\+ud83e|\ufffd)", response.content.decode()), (op, response.text)
    assert "half \ufffd of" in str(venue.run("agent/context", **reads["agent/context"])["request"])
    assert "half \ufffd of an emoji" in venue.http.get(venue.page_url(ref)).content.decode()


def test_a_huge_line_in_a_long_session_is_previewed_with_its_size_and_kept_whole(venue):
    line = "x" * 15_000_000
    call = {"id": "c", "type": "function", "function": {"name": "read", "arguments": "{}"}}
    last = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": line},
    ]
    ref = venue.load([*(turn for n in range(2500) for turn in (user(f"q{n}"), said(f"a{n}"))), *last])
    page = venue.http.get(venue.page_url(ref)).text
    assert (len(page) < 100_000, "Show all 15 MB" in page) == (True, True)
    assert len(str(venue.run("session/outline", **ref))) < 20_000
    assert venue.run("agent/history", **ref, limit=1)["entries"][0]["content"] == line
    venue.run("agent/delete", agentId=ref["agentId"], remove=True)


def test_an_imported_call_without_a_result_is_flagged_and_answered_in_the_prompt_alone(venue):
    function = {"name": "test_echo", "arguments": "{}"}
    reply = {"role": "assistant", "tool_calls": [{"id": id_, "function": function} for id_ in ("t1", "t2")]}
    results = [{"role": "tool", "tool_call_id": id_, "content": "fine"} for id_ in ("t1", "t9")]
    agent = venue.agent(tools=["v/test/ops/echo"])
    body = {"messages": [user("go"), reply, *results, user("stop")]}
    imported = venue.post("/api/v1/import", body, params={"agent": agent}).json()
    assert re.search("turn 3: result t9.*turn 1: call t2", " ".join(imported["warnings"]))
    ref = {"agentId": agent, "sessionId": imported["sessions"][0]["sessionId"]}
    sent = venue.run("agent/context", **ref, provider="openai-chat")["request"]["messages"]
    answers = {message["tool_call_id"]: message["content"] for message in sent if message["role"] == "tool"}
    assert (answers.keys(), "outcome is unknown" in answers["t2"]) == ({"t1", "t2"}, True)
    assert len(venue.history(ref)) == 5
