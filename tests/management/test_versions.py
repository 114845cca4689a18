"""A database and an export from each release, which every later version must open whole.

At a release, `python -m tests.management.test_versions` adds this version's. Never rewrite a released one.
"""

import gzip
import json
import tempfile
from pathlib import Path

import pytest

from agents import __version__
from tests.support.server import Server, cli, environment

KEPT = Path(__file__).parents[1] / "fixtures" / "versions"
TURNS = [
    {"role": "system", "content": "You keep a zoo."},
    {"role": "user", "content": "Feed the zebra \ud83e\0"},
    {
        "role": "assistant",
        "tool_calls": [
            {
                "id": "c1",
                "type": "function",
                "function": {"name": "feed", "arguments": f'{{"grams":{2**70}}}'},
            }
        ],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "fed"},
    {"role": "assistant", "content": "Done."},
]


def holds(now, then):
    """Later versions may add keys, but not lose or change any."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("version", sorted(path.stem for path in KEPT.glob("*.json")))
def test_what_a_release_wrote_opens_whole(version, tmp_path):
    kept = json.loads((KEPT / f"{version}.json").read_text())
    (tmp_path / "old").write_bytes(gzip.decompress((KEPT / f"{version}.sqlite3.gz").read_bytes()))
    restored = cli(environment(tmp_path), "restore", str(tmp_path / "old"))
    assert restored.returncode == 0, restored.stderr
    with Server(tmp_path) as venue:
        assert venue.run("session/search", query="zebra")["hits"]
        assert holds(
            venue.get(f"/api/v1/jobs/{kept['step']['id']}")["output"]["calls"], kept["step"]["calls"]
        )
        assert venue.run("covia/read", path="w/animals")["value"] == ["zebra"]
        for export in kept["exports"]:
            ref = {"agentId": export["agent"]["agentId"], "sessionId": export["session"]["sessionId"]}
            assert holds(venue.export(ref)["session"], export["session"])
            assert holds(
                venue.export(venue.load(export))["session"]["conversation"], export["session"]["conversation"]
            )
        assert venue.run("agent/chat", **ref, message="And now?")["response"]


def write_this_version():
    with tempfile.TemporaryDirectory() as home, Server(home) as venue:
        recorded = venue.load(TURNS, "zoo")
        fork = {**recorded, "sessionId": venue.run("session/fork", **recorded, at=3)["sessionId"]}
        config = {"llmOperation": "v/test/ops/toolllm", "tools": ["v/test/ops/echo"]}
        venue.run("agent/create", agentId="keeper", config=config)
        live = {
            "agentId": "keeper",
            "sessionId": venue.run("agent/chat", agentId="keeper", message="One")["sessionId"],
        }
        venue.run("agent/compact-session", **live, summary="One was said.")
        venue.run("agent/chat", **live, message="Two")
        venue.run("covia/write", path="w/animals", value=["zebra"])
        step = venue.invoke("agent/step", **live, assistant={"toolCalls": [{"name": "test_echo"}]})
        kept = {
            "step": {"id": step["id"], "calls": step["output"]["calls"]},
            "exports": [venue.export(ref) for ref in (recorded, fork, live)],
        }
        venue.stop()
        venue.cli("backup", "backup", check=True)
        (KEPT / f"{__version__}.sqlite3.gz").write_bytes(gzip.compress((venue.home / "backup").read_bytes()))
        (KEPT / f"{__version__}.json").write_text(json.dumps(kept, indent=1) + "\n")


if __name__ == "__main__":
    write_this_version()
