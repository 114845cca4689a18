"""A page's queries, bytes and reading do not grow with its session."""

import asyncio
import re
from collections import Counter

import httpx2
import pytest
from django.db.backends.utils import CursorWrapper

from agents import jsontext
from agents.store import conversations, leases, sessions, users
from agents.web.kit.routes import url_of
from venue.asgi import application

pytestmark = pytest.mark.django_db(transaction=True)

ECHO = '[{"name": "test_echo", "arguments": "{}"}]'


def rounds(count, text="Found it"):
    for number in range(count):
        call = {"id": f"c{number}", "name": "look", "arguments": {"path": text}}
        yield {"role": "user", "content": text, "caller": "did:venue:owner"}
        yield {"role": "assistant", "toolCalls": [call]}
        yield {"role": "tool", "id": call["id"], "name": "look", "content": text, "isError": number == 0}
        yield {"role": "assistant", "content": f"**{text}**"}


def stored(agent, turns):
    session = sessions.create(agent)
    with sessions.locked(session):
        sessions.append(session, list(turns))
    return session


@pytest.fixture
def measured(monkeypatch):
    """`measured(url, form?)` gives the response's text, and how many queries and JSON reads it took."""
    counts = Counter()

    def counting(owner, name, key):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: counts.update([key]) or real(*args))

    counting(CursorWrapper, "_execute", "queries")
    counting(jsontext, "loads", "reads")
    monkeypatch.setattr(leases, "enlist", lambda: None)  # Its thread would outlive the test's database.
    headers = {"Authorization": f"Bearer {users.owner_token()}"}

    def request(url, form=None):
        counts.clear()
        client = httpx2.AsyncClient(transport=httpx2.ASGITransport(application), base_url="http://localhost")
        response = asyncio.run(
            client.request("GET" if form is None else "POST", url, data=form, headers=headers)
        )
        assert response.status_code == 200, response.text
        return response.text, dict(counts)

    return request


def test_every_view_of_a_long_session_costs_what_a_short_one_does(agent, measured):
    def views(session):
        base = url_of(session)
        measured(base + "step/", {"calls": ECHO})  # The first step reads the history into the cache.
        costs = {"step": measured(base + "step/", {"calls": ECHO})}
        job = re.search(r'data-job="(\w+)"', costs["step"][0])[1]
        conversations.forget(session)
        middle = session.size // 2
        for name, url in {
            "newest": base,
            "middle": f"{base}?turn={middle}&at={middle + 1}",
            "earlier": f"{base}turns/?before={middle}",
            "later": f"{base}turns/?from={middle}",
            "actions": f"{base}turns/{middle}/actions/",
            "failure": f"{base}failure/?turn={middle}",
            "reopened": f"{base}?job={job}&tab=next",
            "chained": f"{base}?after={job}",
            "raw prompt": f"/jobs/{job}/prompt/?as=raw",
            "compact": f"{base}compact/",
        }.items():
            costs[name] = measured(url)
        return costs

    short, long = (views(stored(agent, rounds(count))) for count in (50, 1000))
    for name, (text, counts) in long.items():
        assert counts == short[name][1], name
        assert counts["queries"] <= 30, name
        assert len(text) <= len(short[name][0]) * 1.03 + 10, name
    assert len(long["newest"][0]) < 50_000


def test_huge_turns_do_not_make_a_huge_page(agent, measured):
    session = stored(agent, rounds(12, "word " * 60_000))
    page, _ = measured(url_of(session))
    whole, _ = measured(url_of(session, "turns/4/"))
    assert len(page) < 200_000
    assert whole.count("word") == 60_000


def test_lists_take_the_same_queries_however_many_rows_they_have(agent, measured):
    def costs():
        lists = ("/", url_of(agent), url_of(agent, view="timeline"), "/jobs/")
        return [measured(url)[1]["queries"] for url in lists]

    def add(count):
        for _ in range(count):
            measured(url_of(stored(agent, rounds(1)), "step/"), {"content": "Hello"})

    add(1)
    few = costs()
    add(6)
    assert costs() == few
