"""Covia's own Python SDK, unchanged, against a real server."""

import secrets

import pytest
from covia import Grid
from covia.auth import BearerAuth
from covia.exceptions import GridError

TOOLS = {"llmOperation": "v/test/ops/toolllm", "tools": ["v/test/ops/echo"]}


@pytest.fixture
def grid(venue):
    with Grid.connect(venue.url, auth=BearerAuth(venue.token)) as connected:
        yield connected


@pytest.fixture
def name():
    return f"c{secrets.token_hex(4)}"


def test_an_agent_from_creation_to_removal(grid, name):
    agents = grid.agents
    assert agents.create(name, config=TOOLS).status == "SLEEPING"
    assert agents.update(name, config={"systemPrompt": "Be brief."})["status"] == "SLEEPING"
    assert agents.context(name, task="count")["messages"][0]["content"].startswith("Be brief.")
    assert (agents.suspend(name).status, agents.resume(name).status) == ("SUSPENDED", "SLEEPING")
    assert agents.fork(name, f"{name}-2", config={"temperature": 0}).forkedFrom == name
    assert (agents.info(name).tasks, agents.info(f"{name}-2").config["systemPrompt"]) == (0, "Be brief.")
    assert agents.delete(name).status == "TERMINATED"
    assert name not in [agent.agentId for agent in agents.list().agents]
    assert name in [agent.agentId for agent in agents.list(include_terminated=True).agents]
    assert agents.delete(name, remove=True).removed
    with pytest.raises(GridError, match="not found"):
        agents.info(name)


def test_a_session_from_its_first_chat_to_its_deletion(grid, name):
    agents = grid.agents
    agents.create(name, config=TOOLS)
    session = agents.chat(name, "one").sessionId
    assert agents.chat(name, "two", session).response == 'Tool returned: {"echo":"two"}'
    assert agents.rename_session(name, session, "Counting").title == "Counting"
    assert [listed.sessionId for listed in agents.sessions(name).sessions] == [session]
    assert len(agents.read_session(name, session, max_turns=3).messages) == 3
    assert agents.compact_session(name, session, "Counted to two.").compacted
    assert agents.delete_session(name, session).deleted
    assert not agents.read_session(name, session).found
    assert agents.message(name, "three").delivered


def test_tasks_queries_and_jobs(grid, name):
    grid.agents.create(name, config={"llmOperation": "v/test/ops/taskllm"})
    assert grid.agents.request(name, {"do": "it"}, timeout=30).output == {"answer": "done"}
    assert grid.run("v/ops/agent/query", {"agentId": name, "message": "hi"}) == "No task is open."
    job = grid.invoke("v/ops/agent/chat", {"agentId": name, "message": "hi"})
    assert job.result(timeout=30)["response"] == "No task is open."
    with pytest.raises(GridError, match="Unknown session"):
        grid.agents.chat(name, "hi", "ab" * 16)
