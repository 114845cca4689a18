"""What a section of the manual supposes that its reader has, and what should come of its examples.

A scene is given the reader, yields while the section's blocks run, and is sent what they printed."""

from concurrent.futures import ThreadPoolExecutor

from agents import jsontext
from tests.formats.readers.logs import codex, openhands_events
from tests.support import logs
from tests.support.programs import Program, calling, user
from tests.support.server import wait_for

SCENES = {}

SHOP_PROGRAM = """
import json, os, urllib.request

messages = [{"role": "user", "content": "Please refund order 4417."}]
while messages[-1]["role"] != "assistant":
    body = json.dumps({"model": "stub", "messages": messages}).encode()
    answer = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    messages.append(json.load(answer)["choices"][0]["message"])
    for call in messages[-1].get("tool_calls") or ():
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": "A kettle"})
"""
IMPORTS = "import json\nfrom pathlib import Path\n"
OPENAI = """
import openai

client, request = openai.OpenAI(), {"model": "stub", "messages": [{"role": "user", "content": "Weather?"}]}
"""
PYDANTIC_AI = "from pydantic_ai import Agent\nagent = Agent('openai-chat:stub')"


def scene(*sections):
    def add(function):
        SCENES.update(dict.fromkeys(sections, function))
        return function

    return add


def prints(section, *texts):
    @scene(section)
    def check(reader):
        printed = yield
        assert [text for text in texts if text not in printed] == [], printed


prints("tour.md#step-a-reply", "two-year warranty")
prints("agents.md#live-agents", '"response"', '"inferences"')
prints("agents.md#covias-python-sdk", "What did I say?")
prints("api.md#four-ways-to-call-an-operation", "with the carrier")
prints("api.md#step", "two-year warranty")
prints("api.md#query", '"frame"')
prints("api.md#compact", '"compacted": true')
prints("api.md#mcp", '"structuredContent"', '"done":true')
prints("checks.md#a-check-of-an-agent-file", "1 passed")
prints("checks.md#a-check-of-a-rate", "1 passed")
prints("debugging.md#search", '"run_tests"')
prints("experiments.md#sample", '"refund"')
prints("experiments.md#explain", "Holiday promotion")
prints("experiments.md#test-a-summary", '"same": false')
prints("providers.md#models-and-providers", '"content": "ok"')
prints("tools.md#your-own-python-functions", '"reachable": true', "12")


def _turns(reader, agent):
    return [session["turnCount"] for session in reader.demo.run("session/list", agentId=agent)["sessions"]]


@scene("checks.md#checks")
def a_saved_check(reader):
    saved = reader.demo.run("session/save-check", agentId="support", sessionId=reader.words["SESSION"], at=9)
    for file in (saved["check"], saved["agent"]):
        reader.save(f"checks/{file['path']}", file["text"])
    yield
    assert "<testcase" in (reader.home / "out.xml").read_text()


@scene("checks.md#a-check-of-a-command")
def a_program_to_check(reader):
    reader.save("agent.py", SHOP_PROGRAM)
    yield
    assert "A kettle" in (reader.home / "refund.check.yaml").read_text()


@scene("exporting.md#exporting-and-sharing")
def a_page_is_exported(reader):
    printed = yield
    assert "Stormline" in printed and "Stormline" in (reader.home / "session.html").read_text()


@scene("exporting.md#masking")
def a_copy_is_masked(reader):
    yield
    shared = (reader.home / "shared.json").read_text()
    assert "[masked-1]" in shared and "Stormline" not in shared and "4417" not in shared


@scene("importing.md#claude-code")
def claude_code_logs(reader):
    reader.save(".claude/projects/shop/a.jsonl", logs.claude_code("Hello", "Hi"))
    yield
    assert _turns(reader, "claude-code") == [2]


@scene("importing.md#codex")
def codex_logs(reader):
    reader.save(".codex/sessions/rollout.jsonl", logs.lines(codex()))
    yield
    assert len(_turns(reader, "codex")) == 1


def _saves_a_run(section, program):
    @scene(section)
    def check(reader):
        reader.before = IMPORTS + program
        yield
        ref = reader.demo.load((reader.home / "run.json").read_bytes())
        assert logs.texts(reader.demo.history(ref)) == ["Weather?", "ok"]


_saves_a_run("importing.md#openai-and-anthropic-sdks", OPENAI)
_saves_a_run("importing.md#pydantic-ai", PYDANTIC_AI)


@scene("importing.md#openhands")
def openhands_folder(reader):
    for number, event in enumerate(openhands_events()):
        reader.save(f"events/event-{number:05}.json", jsontext.encode(event))
    yield
    assert len(_turns(reader, "openhands")) == 1


@scene("importing.md#opentelemetry")
def a_program_to_instrument(reader):
    reader.before, reader.after = "", OPENAI + "client.chat.completions.create(**request)"
    yield
    wait_for(lambda: "my-agent" in str(reader.demo.run("agent/list")) and _turns(reader, "my-agent") == [2])


@scene("importing.md#the-command")
def files_to_import(reader):
    for name in ("run.json", "logs/run.json"):
        reader.save(name, jsontext.encode([logs.user(name), logs.said("Hi")]))
    reader.save("my_agent.py", f"print({jsontext.dumps([logs.user('Piped')])!r})")
    yield
    assert _turns(reader, "shop") == [2]


@scene("importing.md#supplying-what-was-not-recorded")
def a_log_with_no_system_prompt(reader):
    ref = reader.demo.load(logs.claude_code("Hello", "Hi"), "claude-code")
    reader.words["SESSION"] = ref["sessionId"]
    yield
    assert "You are ..." in str(reader.demo.run("agent/context", **ref)["messages"])


@scene("recording.md#recording-a-running-program")
def a_program_to_record(reader):
    reader.save("my_agent.py", SHOP_PROGRAM)
    reader.provider.answer = lambda body: "Done" if body["messages"][1:] else calling("look_up_order")
    yield
    assert _turns(reader, "shop") == [4]
    reader.words["SESSION"] = reader.demo.run("session/list", agentId="shop")["sessions"][0]["sessionId"]


@scene("recording.md#breakpoints")
def a_held_call(reader):
    reader.demo.run("proxy/break", agentId="shop", on="request")
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(Program(reader.demo, "shop").post, [user("Hello")])
        try:
            reader.words["ID"] = wait_for(lambda: reader.demo.run("proxy/held", agentId="shop")["held"])[0][
                "id"
            ]
            yield
        finally:
            reader.demo.run("proxy/break", agentId="shop", on="off")
    assert '"refund"' in answer.result().text


@scene("recording.md#replay")
def a_replay_calls_no_model(reader):
    calls = len(reader.provider.requests)
    yield
    assert (_turns(reader, "shop").count(4), len(reader.provider.requests)) == (2, calls)


@scene("team.md#backups")
def a_backup_is_restored(reader):
    yield
    assert "planner" in reader.run("sh", "VENUE_HOME=~/restored venue call agent/list")
