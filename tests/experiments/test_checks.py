import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.provider import OPERATIONS, failing
from tests.support.server import Refusal, cli, environment

CONFIG = {
    "systemPrompt": "Be brief.\nNever guess.",
    "tools": ["v/ops/covia/read", "v/ops/covia/write"],
    "caps": [{"with": "w/", "can": "crud/read"}],
    "context": ["w/checked/policy"],
    "llmOperation": OPERATIONS["openai-chat"],
    "model": "gpt-4o",
}
READ = {"name": "covia_read", "arguments": {"path": "w/checked/order"}}
WRITE = {"name": "covia_write", "arguments": {"path": "w/checked/order", "value": 0}}
PROGRAM = """
import datetime, json, os, urllib.request, uuid
system = f"Today is {datetime.datetime.now().isoformat()}. Run {uuid.uuid4()}. Be kind."
tool = {"name": "look", "description": "Looks.", "parameters": {"type": "object", "required": ["id"]}}
messages = [{"role": "system", "content": system}, {"role": "user", "content": "Where is 7?"}]
while True:
    body = {"model": "stub", "messages": messages, "tools": [{"type": "function", "function": tool}]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    reply = json.load(urllib.request.urlopen(request))["choices"][0]["message"]
    if not reply.get("tool_calls"):
        break
    open("ran", "w").close()
    messages += [reply, {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "In Leeds"}]
"""


class Repository:
    def __init__(self, folder, env):
        self.folder, self.env = folder, environment(folder / "no-home") | env

    def save(self, saved, into="."):
        (self.folder / into).mkdir(exist_ok=True)
        for file in filter(None, (saved["check"], saved.get("agent"))):
            (self.folder / into / file["path"]).write_text(file["text"])
        return Path(into, saved["check"]["path"])

    def edit(self, path, old, new):
        text = (self.folder / path).read_text()
        assert old in text
        (self.folder / path).write_text(text.replace(old, new))

    def verify(self, *args):
        done = cli(self.env, "verify", *map(str, args), cwd=self.folder)
        assert "Traceback" not in done.stderr, done.stderr
        self.output = done.stdout + done.stderr
        return done.returncode

    def results(self, *args):
        """By folder or file, what is wrong with each check: None if it passes."""
        status = self.verify("--junit", "out/junit.xml", *args)
        cases = ElementTree.parse(self.folder / "out/junit.xml").iter("testcase")
        found = {Path(c.get("file")).parts[0].split(".")[0]: next((f.text for f in c), None) for c in cases}
        assert status == any(found.values())
        return found


@pytest.fixture
def repo(tmp_path, lab):
    return Repository(tmp_path, lab.provider.env)


@pytest.fixture
def saved(lab):
    """A step whose read runs and whose write is denied."""
    lab.run("covia/write", path="w/checked", value={"policy": "30 days", "order": {"item": "kettle"}})
    agent = lab.agent(**CONFIG)
    job = lab.invoke("agent/step", agentId=agent, message="Refund?", assistant={"toolCalls": [READ, WRITE]})
    return lab.run(
        "session/save-check", agentId=agent, jobId=job["id"], name="Reads first", agentFile="a.json"
    )


def test_a_check_fails_for_each_change_to_the_agent_and_passes_without_one(lab, repo, saved):
    changes = {
        "prompt": ("Never guess.", "Guess.", "-Never guess.\n+Guess."),
        "tool": ('"v/ops/covia/read",', "", "unknown tool covia_read"),
        "schema": ("v/ops/covia/write", "v/ops/covia/append", "+covia_append:"),
        "tighter": ('"with": "w/"', '"with": "w/other"', "+  failed: true"),
        "looser": ('"crud/read"', '"*"', "add --allow-tool covia_write"),
        "model": ("gpt-4o", "gpt-5", "+model: gpt-5"),
        "broken": ('"gpt-4o"', "5", "config.model must be a string"),
    }
    for name, (old, new, _) in changes.items():
        repo.save(saved, name)
        repo.edit(f"{name}/a.json", old, new)
    repo.save(saved, "same")
    repo.save({"check": saved["check"]}, "missing")
    found = repo.results()
    assert found.pop("same") is None and "cannot be read" in found.pop("missing")
    for name, (_, _, said) in changes.items():
        assert said in found[name]
    assert "1 passed, 5 failed, 3 could not run" in repo.output
    assert not lab.provider.requests and not (repo.folder / "no-home").exists()


def test_accepting_rewrites_what_was_seen_but_never_a_claim(repo, saved):
    for name in ("plain", "claims"):
        path = repo.save(saved, name)
        repo.edit(path, "name: Reads", "# My comment\nname: Reads")
        repo.edit(f"{name}/a.json", "Never guess.", "Guess.")
    repo.edit(path, "  prompt:\n", "  prompt:\n    contains: [Never guess]\n")
    assert repo.results("--accept")["plain"] is None
    found = repo.results()
    assert found["plain"] is None and "lacks “Never guess”" in found["claims"]
    assert (repo.folder / "plain" / path.name).read_text().startswith("# My comment\n")


@pytest.mark.slow
def test_a_tool_runs_only_when_allowed_and_then_on_the_checks_own_workspace(repo):
    (repo.folder / "a.yaml").write_text("tools: [v/ops/covia/read, g/helper]")
    expect = {
        "calls": [{"name": "covia_read", "result": {"exists": True, "value": 7}}],
        "outcome": "continues",
    }
    check = {"agent": "a.yaml", "workspace": {"w/checked/order": 7}, "reply": {"toolCalls": [READ]}}
    (repo.folder / "live.check.yaml").write_text(json.dumps(check | {"expect": expect}))
    assert "add --allow-tool covia_read" in repo.results()["live"]
    assert repo.results("--allow-tool", "covia_*") == {"live": None}
    assert not (repo.folder / "no-home").exists()


def test_a_malformed_check_is_an_error_with_its_line(repo):
    (repo.folder / "a.yaml").write_text("{}")
    good = "agent: a.yaml\nhistory:\n- role: user\n  content: Hi\nreply: Hello\nexpect:\n  outcome: ends\n"
    faults = {
        "role": (good.replace("user", "usr"), ":3: history[0].role"),
        "typo": (good.replace("outcome", "outcom"), ":7: expect.outcom is not a known field"),
        "syntax": (good.replace("Hello", "a: b"), ":5: not valid YAML"),
        "sourceless": (good.replace("agent: a.yaml\n", ""), ":1: give either agent or command"),
        "vacuous": (
            good.replace("outcome: ends", "prompt: {contains: []}"),
            ":6: this check expects nothing",
        ),
        "stray": (good + "results: {x: 1}", ":8: the reply has no call with the id x"),
        "empty": ("", ":1: this is no check"),
    }
    for name, (text, _) in faults.items():
        (repo.folder / f"{name}.check.yaml").write_text(text)
    (repo.folder / "windows.check.yaml").write_bytes(good.replace("\n", "\r\n").encode("utf-16"))
    found = repo.results()
    assert found["windows"] is None
    for name, (_, said) in faults.items():
        assert f"{name}.check.yaml{said}" in found[name]


def test_finding_no_check_is_an_error(repo):
    assert repo.verify() == 1 and "No checks were found" in repo.output


def test_text_stays_text_in_the_terminal_and_in_junit(repo):
    (repo.folder / "a.json").write_text(json.dumps({"systemPrompt": "\x1b[2J]]><b>\0\nok       x"}))
    check = {"name": "\x1b[31m\nok", "agent": "a.json", "reply": "Hi", "expect": {"prompt": {"system": "x"}}}
    (repo.folder / "odd.check.yaml").write_text(json.dumps(check))
    assert "\\u001b[2J]]><b>\\u0000" in repo.results()["odd"]
    assert "\x1b" not in repo.output and "\nok" not in repo.output


@pytest.mark.slow
def test_a_rate_asks_the_current_agents_model_within_the_limit(lab, repo):
    agent = lab.agent(**CONFIG)
    lab.provider.answer = lambda body: "No idea" if "Never guess" in json.dumps(body) else "Maybe 4"
    job = lab.invoke("session/sample", agentId=agent, message="2 + 2?", n=1)
    rate = {"when": {"not": {"text": "maybe"}}, "of": 4, "atLeast": 3}
    saved = lab.run("session/save-check", agentId=agent, jobId=job["id"], rate=rate, agentFile="a.json")
    for name in ("a", "b", "c", "d"):
        repo.save(saved, name)
    repo.edit("b/a.json", "Never guess", "Guess")
    repo.edit("c/a.json", "gpt-4o", "down")
    answer = lab.provider.answer
    lab.provider.answer = lambda body: failing(500, "Oops") if body["model"] == "down" else answer(body)
    found = repo.results("--max-calls", 14)
    assert found["a"] is None and "in 0 of 4 replies" in found["b"]
    assert "4 of 4 model calls failed" in found["c"] and "--max-calls leaves 2" in found["d"]
    assert len(lab.provider.bodies) == 1 + 12 and "4 model calls, 8 at a time (about $0.01)" in repo.output


@pytest.mark.slow
def test_a_command_is_checked_by_what_it_really_sends(lab, repo):
    system = "Today is 2020-02-02T10:00:00.5. Run 123e4567-e89b-12d3-a456-426614174000. Be kind."
    tool = {"name": "look", "description": "Looks.", "parameters": {"type": "object", "required": ["id"]}}
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"id": 7}'}}
    messages = [
        {"role": "system", "content": system},
        {"role": "user", "content": "Where is 7?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "In Leeds"},
        {"role": "assistant", "content": "Leeds."},
    ]
    ref = lab.load({"model": "stub", "messages": messages, "tools": [{"type": "function", "function": tool}]})
    with pytest.raises(Refusal, match="command is required"):
        lab.run("session/save-check", **ref, at=1)
    command = [sys.executable, "agent.py"]
    first, last = (lab.run("session/save-check", **ref, at=at, command=command) for at in (1, 3))
    rate = {"when": {"text": "Be kind"}, "of": 2, "atLeast": 2}
    programs = {
        "same": (first, PROGRAM),
        "last": (last, PROGRAM),
        "resumed": (last, PROGRAM.replace("while True", f"messages += {messages[2:4]}\nwhile True")),
        "rate": (lab.run("session/save-check", **ref, at=3, command=command, rate=rate), PROGRAM),
        "prompt": (last, PROGRAM.replace("Be kind", "Be rude")),
        "schema": (first, PROGRAM.replace(': ["id"]', ': ["ref"]')),
        "result": (first, PROGRAM.replace("Leeds", "York")),
        "crash": (first, PROGRAM.replace('open("ran", "w").close()', "1 / 0")),
    }
    for name, (check, program) in programs.items():
        repo.save(check, name)
        (repo.folder / name / "agent.py").write_text(program)
    assert "add --allow-tool look" in repo.results("same", "--allow-commands")["same"]
    assert "add --allow-commands" in repo.results("same", "--allow-tool", "*")["same"]
    assert not (repo.folder / "same/ran").exists()

    lab.provider.answer = lambda body: body["messages"][0]["content"]
    found = repo.results(*shlex.split(first["verify"])[3:])
    assert [found[name] for name in ("same", "last", "resumed", "rate")] == [None] * 4
    assert "Be rude" in found["prompt"] and "+    - ref" in found["schema"] and "In York" in found["result"]
    assert (
        "exited with 1 after 1 of 2 model calls" in found["crash"] and "ZeroDivisionError" in found["crash"]
    )
    assert len(lab.provider.bodies) == 2


def test_a_check_of_a_compacted_session_and_of_a_finished_task_passes_as_saved(lab, repo):
    agent = lab.agent(llmOperation="v/test/ops/llm")
    ref = {"agentId": agent, "sessionId": lab.run("agent/chat", agentId=agent, message="One")["sessionId"]}
    lab.run("agent/chat", **ref, message="Two")
    lab.run("session/compact", **ref, summary="Counting.", keep=2)
    saved = lab.run("session/save-check", **ref, task="Add", assistant='complete_task {"result": 3}')
    assert "outcome: completes" in saved["check"]["text"] and "content: One" not in saved["check"]["text"]
    repo.save(saved, "task")
    assert repo.results() == {"task": None}


def test_a_step_is_not_saved_onto_a_history_that_has_since_grown(lab):
    agent = lab.agent(llmOperation="v/test/ops/llm")
    ref = {"agentId": agent, "sessionId": lab.run("agent/chat", agentId=agent, message="One")["sessionId"]}
    job = lab.invoke("agent/step", **ref, message="Two", assistant="Fine")
    lab.run("agent/chat", **ref, message="Three")
    with pytest.raises(Refusal, match="has changed"):
        lab.run("session/save-check", agentId=agent, jobId=job["id"])


def test_a_coding_agent_gets_a_long_check_in_pieces(lab):
    ref = lab.load([{"role": "user", "content": "word " * 1500}, {"role": "assistant", "content": "Noted"}])
    given, text, offset = {**ref, "at": 1, "command": ["python", "a.py"]}, "", 0
    while offset is not None:
        params = {"name": "save_check", "arguments": given | {"offset": offset}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        answer = lab.post("/mcp/debug", message, headers={"Content-Type": "application/json"}).json()
        piece = json.loads(answer["result"]["content"][0]["text"])
        text, offset = text + piece["text"], piece.get("next")
    whole = lab.run("session/save-check", **given)
    assert text == whole["check"]["text"] and piece["verify"].endswith("--accept")


@pytest.mark.slow
def test_a_change_to_a_tool_servers_schema_fails_a_check(repo):
    (repo.folder / "tools.py").write_text((Path(__file__).parents[2] / "examples/tools.py").read_text())
    (repo.folder / "no-home").mkdir()
    command, args = json.dumps(sys.executable), json.dumps([str(repo.folder / "tools.py")])
    toml = f"[mcp.shop]\ncommand = {command}\nargs = {args}"
    (repo.folder / "no-home/venue.toml").write_text(toml)
    (repo.folder / "a.yaml").write_text("tools: [v/mcp/shop]")
    (repo.folder / "shop.check.yaml").write_text("agent: a.yaml\nreply: Hello")
    assert "add --allow-commands" in repo.results("--accept")["shop"]
    assert repo.results("--accept", "--allow-commands") == {"shop": None}
    repo.edit("tools.py", "count: int = 1", "count: float = 1")
    assert "+        type: number" in repo.results("--allow-commands")["shop"]
