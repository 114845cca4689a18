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
