"""A limit on the size of the server's files stands in for a full disk: past it, every write fails."""

import sqlite3
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from agents.store import faults
from tests.support.provider import Provider
from tests.support.server import Server, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
TURNS = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]


@pytest.fixture(scope="module")
def model():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def venue(tmp_path_factory, model):
    with Server(tmp_path_factory.mktemp("full"), env=model.env | {"VENUE_DATABASE_URL": ""}) as server:
        yield server
    with closing(sqlite3.connect(server.home / "venue.sqlite3")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def limit(venue, size):
    psutil.Process(venue.process.pid).rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))


@contextmanager
def freed_afterwards(venue):
    try:
        yield
    finally:
        limit(venue, psutil.RLIM_INFINITY)


@pytest.mark.slow
def test_every_door_says_so_and_nothing_changes(venue):
    ref = venue.load(TURNS)
    before, compact = venue.export(ref), {**ref, "summary": "s"}
    tool = {"name": "agent_compact_session", "arguments": compact}
    mcp = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool}
    as_json = {"headers": {"Content-Type": "application/json"}}
    with freed_afterwards(venue):
        limit(venue, 1)
        answers = {
            "run": venue.post("/api/v1/run", {"operation": "v/ops/agent/compact-session", "input": compact}),
            "invoke": venue.post(
                "/api/v1/invoke", {"operation": "v/ops/agent/compact-session", "input": compact}
            ),
            "route": venue.post("/api/v1/ops/agent/delete-session", ref),
            "import": venue.post("/api/v1/import?agent=new", {"messages": TURNS}),
            "large import": venue.post("/api/v1/import?agent=new", {"messages": TURNS * 50_000}),
        }
        assert {
            door: (answer.status_code, "disk is full" in answer.text) for door, answer in answers.items()
        } == (dict.fromkeys(answers, (507, True)))
        assert "disk is full" in venue.post("/mcp", mcp, **as_json).json()["result"]["content"][0]["text"]
        assert venue.export(ref) == before
    assert venue.http.get("/api/v1/agents/new").status_code == 404
    assert venue.run("agent/compact-session", **compact)["archivedTurns"] == 2


@pytest.mark.slow
def test_a_job_that_ends_on_a_full_disk_is_recorded_once_there_is_room(venue, model):
    model.answer = lambda body: limit(venue, 1) or "late"
    agent = venue.agent(llmOperation="v/ops/langchain/openai", model="stub")
    with freed_afterwards(venue):
        refused = venue.post("/api/v1/ops/agent/query", {"agentId": agent, "message": "hi"})
    job = refused.json()["error"].split()[1]
    assert refused.status_code == 507
    assert wait_for(lambda: venue.get(f"/api/v1/jobs/{job}").get("output")) == "late"


@pytest.mark.slow
def test_a_cycle_that_meets_a_full_disk_goes_on_once_there_is_room(venue, model):
    met = []
    model.answer = lambda body: "answered" if met else (limit(venue, 1), met.append(True), "unsaved")[2]
    agent = venue.agent(llmOperation="v/ops/langchain/openai", model="stub")
    with freed_afterwards(venue):
        ref = {
            "agentId": agent,
            "sessionId": venue.run("agent/message", agentId=agent, message="hi")["sessionId"],
        }
        wait_for(lambda: met)
        wait_for(
            lambda: venue.post("/api/v1/ops/covia/write", {"path": "w/a", "value": 1}).status_code == 507
        )
    wait_for(lambda: venue.run("agent/info", agentId=agent)["status"] == "SLEEPING")
    assert [turn["role"] for turn in venue.history(ref)] == ["user", "assistant"]


@pytest.mark.slow
def test_a_command_says_so_in_one_line(venue, tmp_path):
    import resource

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (65_536, 65_536))

    done = venue.cli("backup", str(tmp_path / "backup"), preexec_fn=small_files)
    assert (done.returncode, done.stderr.count("\n"), "disk is full" in done.stderr) == (1, 1, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_sqlites_own_report_of_a_full_disk_is_recognised():
    with closing(sqlite3.connect(":memory:")) as small, pytest.raises(faults.DiskFull), faults.explained():
        small.execute("PRAGMA max_page_count = 1")
        small.execute("CREATE TABLE more (room)")
