import json
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.logs import called, claude_code, lines, result, said, texts, user
from tests.support.server import VENUE, Refusal, wait_for

RECORDED = {"operation": "v/ops/recorded/chat"}
CHAT = [user("Weigh the crate"), called("w1", "weigh", crate=7), result("w1", "12 kg"), said("It is 12 kg")]


def name():
    return f"n{secrets.token_hex(4)}"


def send(client, body, **params):
    return client.post("/api/v1/import", body, params=params)


def ref_in(answer):
    return {key: answer["sessions"][0][key] for key in ("agentId", "sessionId")}


def export_of(agent, config):
    session = {"sessionId": secrets.token_hex(16), "conversation": [user("hi")]}
    return {
        "format": "venue",
        "version": 1,
        "agent": {"agentId": agent, "config": config},
        "session": session,
    }


def test_the_answer_counts_turns_and_what_was_added(venue):
    agent = name()
    first, again, grown = (send(venue, body, agent=agent).json() for body in (CHAT[:3], CHAT[:3], CHAT))
    ref = ref_in(first)
    assert first == {"format": "openai-chat", "sessions": [{**ref, "turns": 3, "added": 3}], "warnings": []}
    assert again["sessions"] + grown["sessions"] == [
        {**ref, "turns": 3, "added": 0},
        {**ref, "turns": 4, "added": 1},
    ]


def model_call(messages):
    response = {"choices": [{"message": messages[-1]}], "usage": {"prompt_tokens": len(messages)}}
    return {"model": "m", "messages": messages[:-1], "response": response}


def test_saved_calls_of_one_conversation_are_one_session_in_one_file_or_in_many(venue):
    first, other, second = map(model_call, (CHAT[:2], [CHAT[0], said("No")], CHAT))
    for files in ([first, other, second, first], [lines([first, other]), lines([first, other, second])]):
        agent = name()
        made = [each for file in files for each in send(venue, file, agent=agent).json()["sessions"]]
        histories = (
            venue.history({"agentId": agent, "sessionId": sid}) for sid in {s["sessionId"] for s in made}
        )
        used = sorted([turn.get("tokens", {}).get("input", 0) for turn in turns] for turns in histories)
        assert used == [[0, 2], [0, 2, 0, 4]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_again_on_windows_adds_nothing(venue, encoding):
    agent, log = name(), claude_code("héllo", "hi")
    ref = venue.load(log, agent)
    saved = log.decode().replace("\\u00e9", "é").replace("\n", "\r\n\r\n").encode(encoding)
    assert send(venue, saved, agent=agent).json()["sessions"] == [{**ref, "turns": 2, "added": 0}]


def test_the_same_file_sent_by_many_at_once_is_one_session(venue):
    agent, log = name(), claude_code(*(f"line {n}" for n in range(2200)))
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: send(venue, log, agent=agent).json(), range(3)))
    (found,) = {(s["sessionId"], s["turns"]) for answer in answers for s in answer["sessions"]}
    assert found[1] == 2200


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"", "empty"), (b'{"messages": [{"role": "us', "line 1"), (b'{"a": 1}', "not a known transcript")],
)
def test_a_bad_file_is_refused_by_name_and_makes_no_agent(venue, body, cause):
    agent = name()
    answer = send(venue, body, agent=agent, name="run.json")
    assert answer.status_code == 400
    assert answer.json()["error"].startswith("run.json: ") and cause in answer.json()["error"]
    assert venue.http.get(f"/api/v1/agents/{agent}").status_code == 404


def test_bad_lines_are_reported_and_kept(venue):
    answer = send(venue, lines(CHAT[:1]) + b"{oops\n" + lines(CHAT[1:]), agent=name()).json()
    assert answer["warnings"][0].startswith("line 2 could not be read")
    assert venue.export(ref_in(answer))["session"]["raw"] == {"unread line 2": "{oops"}
    assert venue.run("session/setup", **ref_in(answer))["warnings"] == answer["warnings"]


def test_warnings_name_their_session_and_are_capped(venue):
    body = lines({"messages": [user(f"job {n}"), called("c", "weigh")]} for n in range(60))
    warnings = send(venue, body, agent=name()).json()["warnings"]
    assert warnings[1].startswith("session 2, turn 1")
    assert len(warnings) == 51 and warnings[-1].startswith("10 more warnings")


def test_no_one_imports_into_anothers_agent_or_a_deleted_one(venue):
    agent = venue.agent()
    assert send(venue.user(), CHAT, agent=f"did:venue:owner/g/{agent}").status_code == 403
    venue.run("agent/delete", agentId=agent)
    assert "was deleted" in send(venue, CHAT, agent=agent).json()["error"]


def test_a_files_config_is_kept_and_has_no_effect(venue):
    config = {"tools": ["v/test/ops/echo"], "accepts": "anyone", "llmOperation": "v/ops/langchain/openai"}
    ref = ref_in(send(venue, export_of(name(), config)).json())

    assert venue.run("agent/info", agentId=ref["agentId"])["config"] == RECORDED
    step = venue.run("agent/step", **ref, assistant={"toolCalls": [{"name": "test_echo", "arguments": {}}]})
    assert step["calls"][0]["source"] == "none"
    assert venue.run("session/setup", **ref)["fileConfig"] == venue.export(ref)["agent"]["config"] == config


def test_a_file_cannot_have_a_provider_run_tools(venue):
    server = {"type": "mcp", "server_label": "x", "server_url": "https://tools.example"}
    tools = [server, {"type": "web_search"}, {"type": "custom", "name": "patch"}]
    ref = venue.load({"model": "m", "tools": tools, "input": [user("hi")]})
    report = venue.run("agent/context", **ref, provider="openai-responses")
    assert report["request"]["tools"] == tools[2:]
    assert [repair["rule"] for repair in report["repairs"]] == ["hosted-tool"] * 2
    assert venue.export(ref, "openai-responses")["tools"] == tools

    export = export_of(name(), {})
    export["session"]["settings"] = {"providerOptions": {"anthropic": {"mcp_servers": [server], "top_k": 3}}}
    request = venue.run("agent/context", **venue.load(export), provider="anthropic", config={"model": "m"})[
        "request"
    ]
    assert request["top_k"] == 3 and "mcp_servers" not in request


@pytest.mark.parametrize("config", [{}, {**RECORDED, "tools": ["v/test/ops/echo"]}], ids=["live", "bound"])
def test_a_name_in_a_file_never_selects_an_agent_that_can_run_something(venue, config):
    agent = venue.agent(**config)
    assert ref_in(send(venue, export_of(agent, {})).json())["agentId"] == f"{agent}-imported"


@pytest.mark.parametrize(("found", "made"), [("g/a:b", "g-a-b"), ("..", "-"), ("x\0\ud83e", "x\ufffd\ufffd")])
def test_a_name_in_a_file_is_made_fit(venue, found, made):
    assert ref_in(send(venue, export_of(found, {})).json())["agentId"] == made


def test_the_operation_takes_text_or_json_and_its_job_keeps_no_copy(venue):
    agent = name()
    job = venue.invoke("session/import", agent=agent, content=CHAT)
    assert venue.run("session/import", agent=agent, content=json.dumps(CHAT))["sessions"][0]["added"] == 0
    assert texts(venue.history(ref_in(job["output"])))[-1] == "It is 12 kg"
    assert "crate" not in json.dumps(venue.get(f"/api/v1/jobs/{job['id']}"))


def test_tools_are_inferred_until_a_setup_is_supplied(venue):
    ref = venue.load(CHAT)
    before = venue.run("agent/context", **ref)
    assert before["missing"] == ["system", "tools"]
    assert [(t["name"], t["inferred"], [*t["parameters"]["properties"]]) for t in before["tools"]] == [
        ("weigh", True, ["crate"])
    ]

    schema = {"type": "object", "properties": {}}
    tools = [
        {"type": "function", "function": {"name": "a", "parameters": schema}},
        {"name": "b", "input_schema": schema},
        {"name": "c", "inputSchema": schema},
    ]
    venue.run("session/supply", **ref, system="Be exact.", tools=tools, settings={"max_tokens": 9})
    fork = venue.run("session/fork", **ref)
    after = venue.run("agent/context", agentId=fork["agentId"], sessionId=fork["sessionId"])
    assert "missing" not in after and after["supplied"] == ["system", "tools", "settings.maxTokens"]
    assert after["messages"][0] == {"role": "system", "content": "Be exact."}
    assert [(tool["name"], tool["parameters"]) for tool in after["tools"]] == [(n, schema) for n in "abc"]

    venue.run("session/supply", **ref, clear=True)
    assert venue.run("agent/context", **ref) == before


def test_another_session_fills_only_the_gaps(venue):
    donor = venue.load(
        {"model": "big", "temperature": 0.3, "messages": [{"role": "system", "content": "S"}, *CHAT]}
    )
    ref = venue.load({"model": "small", "messages": CHAT})
    venue.run("session/supply", **ref, source=donor)
    setup = venue.run("session/setup", **ref)
    assert (setup["system"], setup["settings"]) == ("S", {"model": "small", "temperature": 0.3})
    assert setup["supplied"]["system"] == f"session {donor['sessionId']}"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"system": "Other", "settings": {"topP": 1}}, "system was recorded"),
        ({"tools": [{"description": "x"}]}, r"tools\[0\] has no name"),
        ({"settings": {"llmOperation": "x"}}, "settings.llmOperation"),
        ({}, "Give a system prompt"),
    ],
)
def test_a_refused_supply_changes_nothing(venue, given, cause):
    ref = venue.load([{"role": "system", "content": "S"}, *CHAT])
    before = venue.run("session/setup", **ref)
    with pytest.raises(Refusal, match=cause):
        venue.run("session/supply", **ref, **given)
    assert venue.run("session/setup", **ref) == before


def test_no_one_copies_a_setup_from_another_users_session(venue):
    donor, stranger = venue.load([{"role": "system", "content": "S"}, *CHAT]), venue.user()
    source = {**donor, "agentId": f"did:venue:owner/g/{donor['agentId']}"}
    with pytest.raises(Refusal, match="does not hold"):
        stranger.run("session/supply", **stranger.load(CHAT), source=source)


def test_one_bad_file_in_a_folder_does_not_stop_the_others(venue, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a-cut.json").write_text('{"messages": [')
    (tmp_path / "deep" / "b.jsonl").write_bytes(claude_code("hello", "hi"))
    (tmp_path / "deep" / "b.meta.json").write_text("{}")
    (tmp_path / "notes.txt").write_text("not a transcript")

    done = venue.cli("import", tmp_path, tmp_path / "absent\x1b[2J.json", "--agent", name())
    assert done.returncode == 1
    assert "b.jsonl: claude-code, 1 session, 2 turns" in done.stdout
    assert "Imported 1 file: 1 session, 2 turns. Refused 2." in done.stdout
    assert "a-cut.json: not valid JSON at line 1" in done.stderr and "No such file" in done.stderr
    assert "\x1b" not in done.stderr


def test_standard_input_with_json_prints_what_the_route_returns(venue):
    agent = name()
    done = venue.cli("import", "-", "--json", "--agent", agent, input=json.dumps(CHAT))
    by_route = send(venue, CHAT, agent=agent).json()
    by_route["sessions"][0]["added"] = 4
    assert (done.returncode, json.loads(done.stdout)) == (0, by_route)


def test_watching_follows_a_log_through_a_half_written_line_and_finds_new_ones(venue, tmp_path):
    agent, log, whole = name(), tmp_path / "log.jsonl", claude_code("one", "two", "three", "four")
    log.write_bytes(whole[:-30])
    argv = [VENUE, "import", "--watch", "--json", "--agent", agent, tmp_path]
    with subprocess.Popen(argv, env=venue.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher:
        try:
            ref = ref_in(json.loads(watcher.stdout.readline()))
            assert texts(venue.history(ref)) == ["one", "two", "three"]
            with log.open("ab") as file:
                file.write(whole[-30:])
            wait_for(lambda: texts(venue.history(ref)) == ["one", "two", "three", "four"])
            wait_for(lambda: venue.run("session/setup", **ref)["warnings"] == [])

            (tmp_path / "later").mkdir()
            (tmp_path / "later" / "next.jsonl").write_bytes(claude_code("again", "yes"))
            wait_for(lambda: len(venue.run("agent/sessions", agentId=agent)["sessions"]) == 2)
        finally:
            watcher.terminate()
