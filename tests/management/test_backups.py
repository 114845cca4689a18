import sqlite3
import threading
from contextlib import closing

import pytest

from tests.support import postgres
from tests.support.server import Server, cli, environment

AWKWARD = "half \ud83e, nul \0, tab \t, \\N and a zebra"
PARROT = {"llmOperation": "v/test/ops/toolllm", "tools": ["v/test/ops/echo"]}


def rows(path):
    """Every table, and the last id that each has given, but for those that only running processes use."""
    with closing(sqlite3.connect(path)) as database:
        names = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        kept = {name for name in names if name.startswith("agents_")} - {"agents_event", "agents_process"}
        last_ids = dict(database.execute("SELECT name, seq FROM sqlite_sequence"))
        return {
            name: (last_ids.get(name, 0), database.execute(f"SELECT * FROM {name} ORDER BY 1").fetchall())
            for name in kept
        }


def fill(venue):
    """Returns a fork that uses the log of the newest session, which has been deleted."""
    agent = venue.agent(**PARROT)
    chat = {"agentId": agent, "sessionId": venue.run("agent/chat", agentId=agent, message="one")["sessionId"]}
    venue.run("agent/step", **chat, assistant="two")
    venue.run("agent/compact-session", **chat, summary="One was said.")
    venue.run("covia/write", path="w/big", value=2**70 + 1)
    venue.run("proxy/connect", agentId="recorded")
    source = venue.load([{"role": "user", "content": AWKWARD}, {"role": "assistant", "content": "ok"}])
    fork = venue.run("session/fork", **source)
    fork = {key: fork[key] for key in source}
    for deleted in (source, venue.load([{"role": "user", "content": "newest"}])):
        venue.run("agent/delete-session", **deleted)
    return fork


def check_whole(venue, fork, exported):
    assert venue.export(fork) == exported
    assert [hit["sessionId"] for hit in venue.run("session/search", query="zebra")["hits"]] == [
        fork["sessionId"]
    ]
    assert venue.run("agent/chat", agentId=venue.agent(**PARROT), message="later")["response"]
    venue.run("agent/delete-session", **fork)
    assert venue.run("session/search", query="zebra")["hits"] == []


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("source")) as venue:
        venue.fork = fill(venue)
        yield venue


@pytest.mark.slow
def test_a_backup_taken_under_writes_restores_whole(source, tmp_path):
    user, backup, done, written = source.user(), tmp_path / "backup", threading.Event(), []

    def write():
        while not done.wait(0.02):
            written.append(user.load([{"role": "user", "content": str(n)} for n in range(3)]))

    writer = threading.Thread(target=write)
    writer.start()
    taken = source.cli("backup", str(backup))
    done.set()
    writer.join()
    assert (taken.returncode, backup.stat().st_mode & 0o077) == (0, 0), taken.stderr

    # Into SQLite, so that under `make test-postgres` this goes from one database to the other.
    env = environment(tmp_path / "home", VENUE_DATABASE_URL="")
    cli(env, "restore", str(backup), check=True)
    assert backup.read_bytes()[18:20] == b"\1\1"  # Not in WAL mode, so it can be read from a read-only disk.
    assert rows(tmp_path / "home" / "venue.sqlite3") == rows(backup)
    with Server(tmp_path / "home", env={"VENUE_DATABASE_URL": ""}) as restored:
        check_whole(restored, source.fork, source.export(source.fork))
        restored.http.headers["Authorization"] = f"Bearer {user.token}"
        histories = [restored.invoke("agent/history", **ref).get("output", {}) for ref in written]
        assert {len(history["entries"]) for history in histories if history.get("found")} == {3}


@pytest.mark.slow
def test_nothing_is_overwritten(source, tmp_path):
    (tmp_path / "mine").write_text("mine")
    assert "--force" in source.cli("backup", str(tmp_path / "mine")).stderr
    assert "database itself" in source.cli("backup", "venue.sqlite3", "--force").stderr
    assert "not empty" in source.cli("restore", str(tmp_path / "mine")).stderr
    assert "not a Venue backup" in cli(environment(tmp_path), "restore", str(tmp_path / "mine")).stderr
    assert (tmp_path / "mine").read_text() == "mine"


@pytest.mark.skipif(not postgres.CLUSTER, reason="needs make test-postgres")
@pytest.mark.slow
def test_a_sqlite_venue_moves_to_postgres_whole(tmp_path):
    with Server(tmp_path, command="demo", env={"VENUE_DATABASE_URL": ""}) as old:
        fork = fill(old)
        exported = old.export(fork)
        assert "still running" in cli(environment(tmp_path), "move").stderr
    assert "Moved 1 user" in cli(environment(tmp_path), "move").stdout
    cli(environment(tmp_path), "backup", str(tmp_path / "back"), check=True)
    assert rows(tmp_path / "back") == rows(tmp_path / "venue.sqlite3")
    assert "not empty" in cli(environment(tmp_path), "move").stderr
    (tmp_path / "venue.sqlite3").unlink()
    with Server(tmp_path) as new:
        check_whole(new, fork, exported)
