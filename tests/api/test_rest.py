import json

import pytest

from agents.runtime.registry import OPERATIONS

ECHO = "v/test/ops/echo"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"{", "line 1"),
        (b"\xff", "JSON"),
        (b"[" * 100_000, "nested"),
        ([], "must be an object"),
        ({}, "operation is required"),
        ({"operation": "v/ops/none"}, "v/ops/none"),
        ({"operation": "v/ops/agent/info", "input": 4}, "must be an object"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_named(venue, body, named):
    response = venue.post("/api/v1/run", body)
    assert (response.status_code, named in response.json()["error"]) == (400, True)


def test_invoke_answers_at_once_or_waits(venue):
    slow = {"operation": "v/test/ops/delay", "input": {"delay": 50, "operation": ECHO, "input": {"x": 1}}}
    started = venue.post("/api/v1/invoke", slow)
    assert started.status_code == 201
    assert venue.get(started.headers["Location"])["op"] == "v/test/ops/delay"
    waited = venue.post("/api/v1/invoke?wait=true", slow)
    assert (waited.status_code, waited.json()["output"]) == (200, {"x": 1})
    assert venue.get("/api/v1/jobs", limit=2)["items"] == [waited.json()["id"], started.json()["id"]]
    assert venue.post("/api/v1/invoke?wait=soon", slow).status_code == 400


@pytest.mark.parametrize("path", ["jobs/" + "ab" * 16, "jobs/zz", "agents/nobody", "nothing"])
def test_what_is_not_there_is_404(venue, path):
    response = venue.http.get(f"/api/v1/{path}")
    assert (response.status_code, list(response.json())) == (404, ["error"])


def test_every_operation_has_a_typed_route_and_a_listing(venue):
    paths = venue.get("/api/v1/openapi.json")["paths"]
    for path, op in OPERATIONS.items():
        if path.startswith("v/ops/"):
            body = paths[f"/api/v1/{path.removeprefix('v/')}"]["post"]["requestBody"]
            assert body["content"]["application/json"]["schema"] == op.input_schema
    assert {op["name"] for op in venue.get("/api/v1/operations")} >= set(OPERATIONS)


def test_the_command_runs_an_operation_and_shows_a_refusal_as_one_line(venue):
    agent = venue.agent()
    stepped = venue.cli("call", "agent/step", json.dumps({"agentId": agent, "assistant": "Hi"}))
    assert json.loads(stepped.stdout)["response"] == "Hi"
    refused = venue.cli("call", "agent_step", "{}")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "agentId is required" in refused.stderr
