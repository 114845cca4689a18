"""Who may use each route and operation. One that is not listed here fails."""

from fnmatch import fnmatchcase

import pytest

from agents.harness.turns import text_of
from tests.access.scene import MODEL, PARTIAL, Scene, every_route, operations
from tests.support.programs import Program, user
from tests.support.server import Client, Refusal

SECRET = "Zanzibar"

# The first match counts. "owner" is the owner of the agent, job or held call that is named.
ROUTES = {
    "public": "/api/v1/status /static/*",
    "operator": "/import/<program>/ /demo/program/ POST:/settings/servers/",
    "granted": "/settings/providers/<name>/ /api/v1/metrics",
    "owner": "/agents/<agent>/* /jobs/<job_id>/* /held/<call>/ /api/v1/agents/<name>* /api/v1/jobs/<job_id>*",
    "proxy key": "/v1/traces",
    "as its operation": "/api/v1/ops/*",
    "user": """/ /new/ /events/ /held/ /import/ /jobs/ /search/ /settings/ /settings/servers/ /tools/
        /tools/<name>/ /mcp /mcp/debug /api/v1/ /api/v1/agents /api/v1/docs /api/v1/health /api/v1/import
        /api/v1/invoke /api/v1/jobs /api/v1/openapi.json /api/v1/operations /api/v1/run /api/v1/values/list
        /api/v1/values/read""",
}
OPERATIONS = {
    "operator": "session/import-file tools/restart",
    "granted": "langchain/*",
    "admitted": "agent/chat agent/message agent/query agent/request",
    "owner": """agent/compact-session agent/context agent/create agent/delete agent/delete-session agent/fork
        agent/history agent/info agent/rename-session agent/resume agent/session-read agent/sessions
        agent/step agent/summarise agent/suspend agent/timeline agent/update proxy/break proxy/connect
        proxy/held proxy/release session/breakdown session/compact session/compaction session/compare
        session/diff session/estimate session/explain session/export session/findings session/fork
        session/handoff session/keep-step session/lint session/list session/outline session/prompt
        session/repair session/request session/sample session/save-check session/search session/setup
        session/supply session/test-summary session/turn session/uncompact""",
    "user": "agent/list session/import tools/servers",
    "user or agent": """covia/append covia/delete covia/list covia/read covia/write http/get v/test/ops/*
        v/demo/ops/*""",
}


def authority(table, *spellings):
    for who, patterns in table.items():
        if any(fnmatchcase(name, pattern) for name in spellings for pattern in patterns.split()):
            return who
    pytest.fail(f"Say in {__file__} who may use {spellings[0]}")


@pytest.fixture(scope="module")
def vault(team, granted):
    """The operator's, which admits `granted`. Nothing in this module may change it."""
    team.run("covia/write", path="w/notes", value=SECRET)
    with Scene(team, SECRET, "vault", accepts=[granted.did]).holding() as scene:

        def state():
            jobs = [team.get(f"/api/v1/jobs/{job}") for job in scene.jobs.values()]
            return team.export(scene.ref), jobs, scene.program.held()["id"]

        before = state()
        yield scene
        assert state() == before


@pytest.fixture(scope="module")
def namesake(ana):
    return Scene(ana, "mine", "vault")


def asked(client, method, url, **options):
    """The status. No answer may hold the secret, and an endless one is not read."""
    with client.http.stream(method, url, headers=PARTIAL, **options) as response:
        if "event-stream" not in response.headers.get("Content-Type", ""):
            assert SECRET.encode() not in response.read(), (method, url)
        assert response.status_code < 500, (method, url)
        return response.status_code


def test_every_route_lets_in_only_those_listed(team, ana, granted, vault):
    key = vault.program.env["OPENAI_BASE_URL"].split("/")[4]
    stranger, keyed = Client(team.url, "wrong"), Client(team.url, key)
    del stranger.http.headers["Authorization"]
    for method, pattern in every_route():
        who = authority(ROUTES, pattern, f"{method}:{pattern}")
        url = vault.urls(pattern)[0]
        assert (asked(stranger, method, url) == 401) == (who != "public"), url
        assert (asked(keyed, method, url) == 401) == (who not in ("public", "proxy key")), url
        if who != "as its operation":
            status = asked(ana, method, url)
            assert (status == 403) == (who in ("operator", "granted")), url
            assert who != "owner" or status == 404, url
        if who in ("owner", "operator"):
            assert asked(granted, method, url) in (403, 404), url


def test_the_proxy_takes_only_its_key_which_reads_nothing(team, vault, provider):
    key = vault.program.env["OPENAI_BASE_URL"].split("/")[4]
    for route in ("openai/v1/models", "anthropic/v1/messages", "venue"):
        assert asked(team, "GET", f"/proxy/{team.token}/{route}") == 401
    assert asked(team, "GET", f"/proxy/{key}/gateway/models") == 400
    assert asked(team, "GET", f"/proxy/{key}/venue") == 200
    assert asked(team, "GET", f"/?token={key}") == 401
    vault.program.http.get(f"{team.url}/proxy/{key}/openai/v1/models", headers={"Authorization": "own"})
    assert provider.requests[-1].headers["authorization"] == "own"


def test_every_operation_lets_in_only_those_listed(ana, granted, vault):
    for name, op in operations().items():
        who, given = authority(OPERATIONS, name), vault.input(op)
        given |= {key: "asking" for key, value in given.items() if value == SECRET}
        if who.startswith("user"):
            continue
        refused = 400 if name == "proxy/release" else 403  # Which says that there is no such call.
        for client in [ana] if who in ("admitted", "granted") else [ana, granted]:
            assert asked(client, "POST", f"/api/v1/ops/{name}", json=given) == refused, name
        called = {"method": "tools/call", "params": {"name": op.tool_name, "arguments": given}}
        answer = ana.post(
            "/mcp", {"jsonrpc": "2.0", "id": 1, **called}, headers={"Content-Type": "application/json"}
        )
        assert answer.json()["result"]["isError"] and SECRET not in answer.text, name
        if who == "admitted":
            del given["sessionId"]
            assert asked(granted, "POST", f"/api/v1/ops/{name}", json=given) == 200, name


def test_what_any_user_may_run_gives_nothing_of_anothers(ana, namesake, vault):
    for name, op in operations().items():
        if authority(OPERATIONS, name).startswith("user"):
            assert asked(
                ana, "POST", "/api/v1/run", json={"operation": op.path, "input": namesake.input(op)}
            ) in (200, 400)
    assert ana.run("session/search", query=SECRET)["hits"] == []
    assert asked(ana, "POST", "/api/v1/ops/session/list", json={}) == 200
    with pytest.raises(Refusal):
        ana.load([user("planted")], vault.address)


def test_anothers_ids_beside_ones_own_agent_name_nothing(ana, namesake, vault):
    session, step = vault.ref["sessionId"], vault.jobs["step"]
    ids = {
        "agent": vault.address,
        "session": session,
        "job": step,
        "call": vault.call,
        "link": f"after-{step}",
    }
    for method, pattern in every_route():
        if (pattern.startswith("/agents/") and "<job_id>" in pattern) or "<call>" in pattern:
            for url in namesake.urls(pattern, jobs=vault.jobs, call=vault.call):
                assert asked(ana, method, url) in (400, 404) or url.endswith("/preview/"), url
        elif "<session" in pattern:
            assert asked(ana, method, namesake.urls(pattern, session=session)[0]) == 404, pattern
        if method == "GET" and not pattern.startswith("/api/"):
            for url in namesake.urls(pattern):
                asked(ana, method, url, params=ids)
    second = {
        "session/compare": [
            {"otherSessionId": session},
            {"otherSessionId": session, "otherAgentId": vault.address},
        ],
        "session/keep-step": [{"jobId": step}],
        "session/save-check": [{"jobId": step, "command": "run"}],
        "agent/fork": [{"sourceId": vault.address, "agentId": "copy"}, {"agentId": f"{vault.address}2"}],
    }
    for name, op in operations().items():
        keys = {key for key in op.input_schema.get("properties", ()) if key.endswith("Id")}
        assert name in second or keys <= {"agentId", "sessionId", "requestId"}, (
            f"Try {name} with another's id"
        )
        for other in second.get(name, ()):
            assert asked(ana, "POST", f"/api/v1/ops/{name}", json=namesake.input(op, **other)) in (
                400,
                403,
            ), name
    for number in range(1, 20):
        assert (
            asked(ana, "POST", "/api/v1/ops/session/request", json=namesake.ref | {"requestId": number})
            == 400
        )
    for tool, given in {"job": {"jobId": step}, "step": {"after": step, "assistant": "x"}}.items():
        called = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": given},
        }
        assert "not found" in ana.http.post("/mcp/debug", json=called).json()["result"]["content"][0]["text"]


@pytest.mark.parametrize("caps", [None, [{"with": "", "can": "*"}], []])
def test_an_agent_holds_only_what_is_listed_whatever_its_tools(team, caps):
    offered = {name: op for name, op in operations().items() if not name.startswith("langchain/")}
    name = team.agent(llmOperation=MODEL, tools=[op.path for op in offered.values()], caps=caps)
    scene = Scene(team, "asking")
    inputs = {
        each: scene.input(op, **{"agentId": name} if each == "agent/update" else {})
        for each, op in offered.items()
    }
    inputs["agent/update"]["config"] = {"caps": None, "systemPrompt": "free"}
    inputs |= {each: inputs[each] | {"path": "w/free"} for each in inputs if each.startswith("covia/")}
    calls = [{"id": each, "name": op.tool_name, "arguments": inputs[each]} for each, op in offered.items()]
    wrapped = {"delay": 0, "operation": "v/ops/agent/update", "input": inputs["agent/update"]}
    calls.append({"id": "agent/update wrapped", "name": "test_delay", "arguments": wrapped})
    for call in team.run("agent/step", agentId=name, assistant={"toolCalls": calls})["calls"]:
        allowed = authority(OPERATIONS, call["id"].split()[0]) in ("admitted", "user or agent")
        refusal = "Error: Capability denied" if caps == [] else "Error: An agent may query"
        assert str(call["result"]).startswith(refusal) == (caps == [] or not allowed), call
    assert "systemPrompt" not in team.run("agent/info", agentId=name)["config"]


def test_providers_and_tool_servers_need_a_grant_by_every_way_to_them(ana, granted, namesake, provider):
    paid = {"llmOperation": "v/ops/langchain/openai", "model": "m"}
    name = ana.agent(**paid, tools=["v/mcp/shop", "v/mcp/shop/pid", paid["llmOperation"]])
    question = {"messages": [user("Hello")], "model": "m"}
    tried = [
        (paid["llmOperation"], question),
        ("v/mcp/shop/pid", {}),
        ("v/test/ops/delay", {"delay": 0, "operation": "v/mcp/shop/pid"}),
        ("agent/query", {"agentId": name, "message": "Hello"}),
        ("agent/chat", {"agentId": name, "message": "Hello"}),
        ("session/sample", namesake.ref | {"n": 1, "config": paid}),
        ("session/explain", namesake.ref | {"at": 5, "when": {"text": "x"}, "config": paid}),
        ("session/test-summary", namesake.ref | {"summary": "x", "questions": ["x"], "config": paid}),
    ]
    sent = len(provider.requests)
    for op, given in tried:
        with pytest.raises(Refusal, match="has not granted"):
            ana.run(op, **given)
    calls = [{"name": "pid"}, {"name": "langchain_openai", "arguments": question}]
    turns = ana.run("agent/step", agentId=name, assistant={"toolCalls": calls})["turns"][1:]
    assert [text_of(turn)[:6] for turn in turns] == ["Error:"] * 2
    assert Program(ana).post([user("Hello")]).status_code == 403
    assert ana.run("tools/servers") == {"servers": []}
    assert len(provider.requests) == sent
    for op, given in tried[:3]:
        assert granted.run(op, **given)
    with pytest.raises(Refusal, match="has not granted"):
        granted.run("langchain/anthropic", **question)


def test_revoking_a_user_ends_their_token_and_their_proxy_keys(team):
    gone = team.user("gone")
    keyed = Client(team.url, gone.run("proxy/connect", agentId="shop")["key"])
    assert keyed.post("/v1/traces", {"resourceSpans": []}).status_code == 200
    team.cli("user", "revoke", "gone", check=True)
    assert asked(gone, "GET", "/") == keyed.post("/v1/traces", {}).status_code == 401
    assert asked(keyed, "GET", f"/proxy/{keyed.token}/venue") == 401
