import pytest

from tests.support.server import OWNER, Refusal


def names(venue, **given):
    return [agent["agentId"] for agent in venue.run("agent/list", **given)["agents"]]


def test_a_new_agent_warns_of_tools_that_do_not_resolve(venue):
    made = venue.run("agent/create", agentId="g/tide tables", config={"tools": ["v/ops/gone"]})
    assert (made["address"], made["status"]) == (f"{OWNER}/g/tide tables", "SLEEPING")
    assert "v/ops/gone" in made["warnings"][0]


def test_an_update_merges_objects_and_replaces_the_rest(venue):
    agent = venue.agent(tools=["compact"], model="a", extra={"x": 1, "y": 2})
    venue.run("agent/update", agentId=agent, config={"tools": [], "model": None, "extra": {"y": 3}})
    config = venue.run("agent/info", agentId=agent)["config"]
    assert config == {"tools": [], "model": None, "extra": {"x": 1, "y": 3}}


@pytest.mark.parametrize(
    "config",
    [
        {"tools": "compact"},
        {"caps": [{"wth": "w/a", "can": "*"}]},
        {"accepts": "friends"},
        {"operation": "v/ops/other/chat"},
        {"maxToolIterations": 0},
        {"temperature": "warm"},
        {"outputs": {"complete": {"schema": {"type": "thing"}}}},
        {"url": "http://127.0.0.1:1"},
        {"apiKey": "sk-planted"},
    ],
)
def test_a_bad_config_is_named_and_not_kept(venue, config):
    agent = venue.agent()
    job = venue.invoke("agent/update", agentId=agent, config=config)
    assert f"config.{next(iter(config))}" in job["error"]
    assert "sk-planted" not in str(job)
    assert venue.run("agent/info", agentId=agent)["config"] == {}


@pytest.mark.parametrize("name", ["", " ", "a:b", "a/b", "..", "x" * 129, "nul\0"])
def test_a_bad_name_is_refused(venue, name):
    with pytest.raises(Refusal, match="agentId"):
        venue.run("agent/create", agentId=name)


def test_suspending_and_resuming(venue):
    agent = venue.agent()
    with pytest.raises(Refusal, match="not suspended"):
        venue.run("agent/resume", agentId=agent)
    suspension = venue.run("agent/suspend", agentId=agent, reason="Lunch")["suspension"]
    assert (suspension["by"], suspension["reason"]) == (OWNER, "Lunch")
    assert venue.run("agent/resume", agentId=agent)["status"] == "SLEEPING"
    assert "suspension" not in venue.run("agent/info", agentId=agent)


def test_only_removing_an_agent_frees_its_name(venue):
    agent = venue.agent()
    venue.run("agent/delete", agentId=agent)
    assert (agent in names(venue), agent in names(venue, includeTerminated=True)) == (False, True)
    with pytest.raises(Refusal, match="not found"):
        venue.run("agent/step", agentId=agent, assistant="hi")
    with pytest.raises(Refusal, match="already exists"):
        venue.run("agent/create", agentId=agent)
    assert venue.run("agent/delete", agentId=agent, remove=True)["removed"]
    assert venue.run("agent/create", agentId=agent)["created"]
