import pytest
from django.db import connection

from agents.models import User
from agents.store import agents, sessions


def test_a_users_newest_sessions_span_their_agents_and_no_one_elses(agent):
    User.objects.create(name="other")
    second, foreign = agents.create("owner", "second", {}), agents.create("other", "bob", {})
    old, new = sessions.create(agent, updated=1), sessions.create(agent, updated=3)
    between = sessions.create(second, updated=2)
    sessions.create(foreign, updated=4)
    sessions.create(agent, updated=5, hidden=True)
    assert list(sessions.newest(agent.owner_id)) == [new, between, old]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's query plans.")
def test_the_newest_sessions_are_found_without_sorting_them_all(agent):
    plan = sessions.newest(agent.owner_id)[:10].explain()
    assert "session_updated" in plan
    assert "TEMP B-TREE" not in plan
