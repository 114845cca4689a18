import sys

import pytest

from agents import jsontext
from tests.support.programs import calling, finished, recording, said, user

# A side call, then a tool loop. It prints what its tools do, and the answer.
AGENT = """
import datetime, json, os, sys, urllib.error, urllib.request, uuid
def post(path, body):
    url = os.environ["OPENAI_BASE_URL"] + path
    try:
        return json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    except urllib.error.HTTPError as error:
        return error.code
def ask(messages):
    return post("/chat/completions", {"model": "m", "messages": messages})["choices"][0]["message"]
if "side" in sys.argv:
    print(ask([{"role": "user", "content": "A title?"}])["content"], post("/embeddings", {}))
messages = [{"role": "system", "content": f"It is {datetime.datetime.now()}."}]
messages += [{"role": "user", "content": "Refund"}]
while (reply := ask(messages)).get("tool_calls"):
    (call,) = reply["tool_calls"]
    print("ran", call["function"]["name"], flush=True)
    result = json.dumps({"receipt": str(uuid.uuid4()), "took": os.environ.get("TOOK", "1")})
    messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]
print(reply["content"])
"""
COMMAND = ("--", sys.executable, "-c", AGENT)


def model(body):
    if body["messages"][-1]["content"] == "A title?":
        return "Money"
    return [calling("look"), calling("refund", "call_2", amount=3), "Live."][len(body["messages"]) // 2 - 1]


@pytest.fixture
def imported(program):
    def round_of(name):
        call = {"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}}
        result = jsontext.dumps({"receipt": "1b4e28ba-2fa1-11d2-883f-0016d3cca427", "took": "1"})
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": name, "content": result},
        ]

    log = [user("Refund"), *round_of("look"), *round_of("refund"), said("Done.")]
    return ("--replay", program.venue.load(log)["sessionId"])


def test_a_run_replays_with_no_model_and_waits_before_a_tool_that_was_not_allowed(program, provider):
    provider.answer = model
    with recording(program, provider.env, *COMMAND, "side") as process:
        assert finished(process)[1] == "Money 404\nran look\nran refund\nLive.\n"
    link = program.venue.page_url(program.latest()[0])
    provider.requests.clear()
    program.stop_on("response", text="Live")
    with recording(program, provider.env, "--replay", link, "--allow", "look", *COMMAND, "side") as process:
        assert [process.stdout.readline() for _ in range(2)] == ["Money 403\n", "ran look\n"]
        assert (program.held()["reason"], program.held()["tools"]) == ("tool", ["refund"])
        program.release()
        assert process.stdout.readline() == "ran refund\n"
        assert program.held()["reason"] == "breakpoint"
        program.release()
        status, output, messages = finished(process)
    assert (status, output, provider.requests) == (0, "Live.\n", [])
    assert 'refund {"amount":3}  (held first)' in messages
    replies = program.turns()[1::2]
    assert [(reply["source"], "tokens" in reply) for reply in replies] == [("replayed", False)] * 3


def test_the_first_difference_stops_it_with_a_diff_unless_that_field_is_ignored(program, provider, imported):
    env, options = provider.env | {"TOOK": "2"}, (*imported, "--allow", "look,refund", "--no-wait")
    wrapped = (
        "--",
        sys.executable,
        "-c",
        "import subprocess, sys; subprocess.run(sys.argv[1:])",
        *COMMAND[1:],
    )
    with recording(
        program, env, *options, *wrapped
    ) as process:  # Its child must end too, to close the pipes.
        status, output, messages = finished(process)
    assert (status, output) == (3, "ran look\n")
    assert '-  "took": "1"\n+  "took": "2"' in messages
    with recording(program, env, *options, "--ignore", "took", *COMMAND) as process:
        assert finished(process)[:2] == (0, "ran look\nran refund\nDone.\n")
    assert provider.requests == []


def test_it_stops_at_the_turn_asked_for_and_calls_the_model_only_when_told_to(program, provider, imported):
    provider.answer = model
    with recording(program, provider.env, *imported, "--until", "3", "--allow", "look", *COMMAND) as process:
        held = program.held()
        assert (held["reason"], held["assistant"]["toolCalls"][0]["name"]) == ("until", "refund")
        assert (program.stop_on("off")["released"], provider.requests) == (0, [])
        program.release(assistant=held["assistant"])
        assert program.held()["assistant"]["content"] == "Done."
        program.release()
        assert finished(process)[1] == "ran look\nran refund\nLive.\n"
    assert [turn.get("source") for turn in program.turns()[1::2]] == ["replayed", "replayed", None]
