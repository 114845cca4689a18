"""Users, their tokens, and what each may do with another's agent."""

import json

import pytest

from tests.support.server import OWNER, Refusal

PARROT = {"llmOperation": "v/test/ops/taskllm"}
SESSION = {"sessionId": "ab" * 16}
TALKING = {
    "query": {"message": "hi"},
    "chat": {"message": "hi"},
    "message": {"message": "hi"},
    "request": {"input": 1},
}
OWNERS_ONLY = {
    **{
        op: {}
        for op in ("info", "context", "sessions", "session-read", "history", "suspend", "resume", "delete")
    },
    **dict.fromkeys(("summarise", "rename-session", "delete-session"), SESSION),
    "compact-session": {**SESSION, "summary": "s"},
    "update": {"config": {"accepts": "anyone"}},
    "step": {"assistant": "hi"},
    "create": {},
}


@pytest.fixture(scope="module")
def guest(venue):
    return venue.user()


def address(venue, **config):
    return f"{OWNER}/g/{venue.agent(**PARROT, **config)}"


def through_run(client, op, given):
    return client.post("/api/v1/run", {"operation": f"v/ops/agent/{op}", "input": given}).json()


def through_route(client, op, given):
    return client.post(f"/api/v1/ops/agent/{op}", given).json()


def through_invoke(client, op, given):
    return client.invoke(f"agent/{op}", **given)


def through_mcp(client, op, given):
    params = {"name": f"agent_{op}".replace("-", "_"), "arguments": given}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    result = client.post("/mcp", call, headers={"Content-Type": "application/json"}).json()["result"]
    return {"error": result["content"][0]["text"]} if result["isError"] else {}


def held(door, client, agent):
    """The operations that the client is let into. Any other must be refused for want of authority."""
    asked = {op: {"agentId": agent, **given} for op, given in (TALKING | OWNERS_ONLY).items()}
    asked["fork"] = {"sourceId": agent, "agentId": "copy"}
    answers = {op: door(client, op, given) for op, given in asked.items()}
    errors = {
        op: answer["error"]
        for op, answer in answers.items()
        if isinstance(answer, dict) and "error" in answer
    }
    assert {op: error for op, error in errors.items() if "does not hold" not in error} == {}
    return set(asked) - set(errors)


@pytest.mark.parametrize("door", [through_run, through_route, through_invoke, through_mcp])
def test_admission_grants_talking_and_nothing_else_at_every_door(venue, guest, door):
    assert held(door, guest, address(venue)) == set()
    assert held(door, guest, f"{OWNER}/g/nobody") == set()
    assert held(door, guest, address(venue, accepts=[guest.did])) == set(TALKING)


def admitted(client, agent):
    return through_run(client, "query", {"agentId": agent, "message": "hi"}) == "No task is open."


def asked_by_agent(client, agent, name):
    """Whether that user's agent of this name is let in."""
    client.invoke("agent/create", agentId=name, config={"tools": ["v/ops/agent/query"]})
    reply = {"toolCalls": [{"name": "agent_query", "arguments": {"agentId": agent, "message": "hi"}}]}
    return client.run("agent/step", agentId=name, assistant=reply)["calls"][0]["result"] == "No task is open."


@pytest.mark.parametrize(
    ("accepts", "person", "their_agent"),
    [
        ("owner", False, False),
        ("venue", False, False),
        ("anyone", True, True),
        (["{}"], True, False),
        (["{}:g:envoy"], False, True),
        (["venue", "{}x"], False, False),
    ],
)
def test_accepts_matches_exactly(venue, guest, accepts, person, their_agent):
    listed = accepts if isinstance(accepts, str) else [entry.format(guest.did) for entry in accepts]
    agent = address(venue, accepts=listed)
    assert (admitted(guest, agent), asked_by_agent(guest, agent, "envoy")) == (person, their_agent)


@pytest.mark.parametrize(("accepts", "let_in"), [("owner", False), ("venue", True), (["venue"], True)])
def test_venue_means_the_operator_and_the_operators_agents(venue, guest, accepts, let_in):
    agent = f"{guest.did}/g/{guest.agent(**PARROT, accepts=accepts)}"
    assert (admitted(venue, agent), asked_by_agent(venue, agent, "operators-envoy")) == (let_in, let_in)


@pytest.mark.parametrize("accepts", ["everyone", ["bob"], 7, {"did": "x"}])
def test_any_other_accepts_is_refused(venue, accepts):
    with pytest.raises(Refusal, match=r"config\.accepts"):
        venue.agent(accepts=accepts)


def test_users_have_their_own_agents_workspaces_and_jobs(venue, guest):
    name = venue.agent(systemPrompt="the owner's")
    guest.run("agent/create", agentId=name, config={"systemPrompt": "the guest's"})
    assert venue.run("agent/info", agentId=name)["config"]["systemPrompt"] == "the owner's"
    assert {agent["address"].split("/")[0] for agent in guest.run("agent/list")["agents"]} == {guest.did}
    job = venue.invoke("covia/write", path=f"w/{name}", value=1)
    assert guest.run("covia/read", path=f"w/{name}") == {"exists": False}
    assert guest.http.get(f"/api/v1/jobs/{job['id']}").status_code == 404


def test_an_admitted_users_question_runs_tools_as_the_agent(venue, guest):
    name = venue.agent(
        llmOperation="v/test/ops/toolllm", tools=["v/test/ops/echo"], caps=[], accepts="anyone"
    )
    assert "Capability denied" in guest.run("agent/query", agentId=f"{OWNER}/g/{name}", message="hi")


@pytest.mark.slow
def test_a_token_is_never_stored_and_ends_when_revoked(venue):
    user = venue.user("leaver")
    agent = user.agent()
    assert not [
        path for path in venue.home.rglob("*") if path.is_file() and user.token.encode() in path.read_bytes()
    ]
    assert "already exists" in venue.cli("user", "add", "leaver").stderr
    venue.cli("user", "revoke", "leaver", check=True)
    assert user.http.get("/api/v1/agents").status_code == 401
    listed = {entry["name"]: entry for entry in json.loads(venue.cli("user", "list").stdout)}
    assert (listed["leaver"]["revoked"], listed["leaver"]["agents"], listed["owner"]["revoked"]) == (
        True,
        1,
        False,
    )
    assert venue.user("leaver").run("agent/info", agentId=agent)["status"] == "SLEEPING"
    assert user.http.get("/api/v1/agents").status_code == 401
