from agents.formats.readers.threads import MAX_HELD_LINES
from agents.formats.transcript import Setup
from tests.formats.readers import logs
from tests.formats.readers.examples import RECORDS
from tests.formats.readers.files import lines, said, session, sessions, usage
from tests.formats.readers.logs import TOLD, Claude, text, tool_use


def test_a_system_prompt_and_tools_that_were_not_saved_are_missing():
    read = session(lines(*Claude().tell().rows))
    assert read.setups == {0: Setup(None, None, {"model": "claude"})}
    assert (read.key, read.program, read.raw["cwd"]) == ("s", "claude-code", "/app")
    assert read.entries[0]["ts"] == logs.MILLISECONDS


def test_parallel_calls_are_one_reply_and_no_branch():
    log = Claude()
    log.user("Both")
    first = log.reply("m", tool_use("a"), thinkingDurationMs=7)
    log.result("a", "1")
    log.reply("m", tool_use("b"), parentUuid=first)
    log.result("b", "2")
    read = session(lines(*log.rows))
    assert said(read) == ["user: Both", "assistant: tide() tide()", "tool: 1", "tool: 2"]
    assert usage(read) == logs.TOKENS
    assert read.entries[1]["raw"]["log"]["thinkingDurationMs"] == 7


def test_a_rewind_leaves_a_branch_and_a_subagent_sits_under_its_call():
    main, branch, subagent = sessions(lines(*RECORDS["busy claude code"]))
    assert said(main)[:7] == [*TOLD, "user: Delegate", "assistant: Task()", "tool: Dug."]
    assert (said(branch), branch.parent, branch.branch_at) == (["user: Abandoned"], "s", 4)
    assert said(subagent) == ["user: Dig", "assistant: Dug."]
    assert (subagent.parent, subagent.parent_call, main.subagents) == ("s", "c2", {6: subagent.key})


def test_a_subagent_in_its_own_file_has_the_key_that_its_parent_names():
    parent, child = Claude(), Claude(isSidechain=True, agentId="a1").tell()
    parent.user("Delegate")
    parent.reply("m", tool_use("c", "Agent"))
    parent.result("c", "Done.", toolUseResult={"agentId": "a1", "totalDurationMs": 84})
    child.rows.insert(1, {"type": "api-request-blob", "agentId": "a1", "message": child.rows[0]["message"]})
    main, subagent = session(lines(*parent.rows)), session(lines(*child.rows))
    assert (main.subagents, subagent.parent, said(subagent)) == ({2: subagent.key}, main.key, TOLD)
    assert main.entries[2]["ms"] == 84


def test_a_compaction_knows_what_stayed_and_rows_written_again_count_once():
    log = Claude().tell()
    again = log.rows[1:4]
    log.compact("Gist.", preservedMessages={"uuids": [row["uuid"] for row in again]})
    log.rows += again
    log.user("Next")
    read = session(lines(*log.rows))
    assert said(read) == [*TOLD, "summary: Gist.", "user: Next"]
    assert (read.entries[4]["kept"], read.entries[4]["turns"], usage(read)) == ([1, 2], 4, logs.TWICE)


def test_a_kept_segment_runs_from_its_head_to_its_tail():
    assert sessions(lines(*RECORDS["busy claude code"]))[0].entries[7]["kept"] == [5, 6]


def test_a_recorded_request_gives_the_system_prompt_tools_and_settings():
    log = Claude()
    log.user("Tides?")
    for name in ("main", "aside"):
        shape = {"system": [text(f"Be {name}.")], "tools": [{"name": name, "input_schema": logs.SCHEMA}]}
        log.rows += [
            {"type": "api-request-shape", "shapeHash": name, "shape": shape},
            {"type": "api-request-blob", "message": {"role": "user", "content": "Tides?"}},
            {"type": "api-request", "id": name, "shapeHash": name, "params": {"model": "m", "max_tokens": 9}},
        ]
    log.reply("m", text("Noon."), requestRef="main")
    read = session(lines(*log.rows))
    assert said(read) == ["user: Tides?", "assistant: Noon."]
    tools = [{"name": "main", "description": "", "parameters": logs.SCHEMA}]
    assert read.setups == {0: Setup("Be main.", tools, {"model": "m", "maxTokens": 9})}


def test_a_snapshot_of_the_prompt_stands_in_for_a_recorded_request():
    log = Claude()
    tools = [{"name": "tide", "schema": {"name": "tide", "input_schema": logs.SCHEMA}}]
    log.row("attachment", attachment={"type": "prompt_snapshot", "systemPrompt": ["A", "B"], "tools": tools})
    setup = session(lines(*log.tell().rows)).setups[0]
    assert (setup.system, setup.tools[0]["parameters"]) == ("A\n\nB", logs.SCHEMA)


def test_context_that_the_model_saw_is_a_turn_and_never_the_title():
    log = Claude()
    for role, words in (("system", "Linux"), ("user", "Sign commits"), ("system", "Monday")):
        log.row("attachment", attachment={"type": "x"}, rendered=[{"content": words}], renderedRole=role)
    log.user("<command-name>/model</command-name>")
    log.user("<command-name>/review</command-name><command-args>12</command-args>")
    read = session(lines(*log.rows))
    assert said(read)[:2] == ["user: Sign commits", "system: Linux\nMonday"]
    assert [entry.get("source") for entry in read.entries] == ["harness", None, "harness", None]
    assert read.title == "/review 12"


def test_the_users_own_title_wins():
    titles = [{"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Theirs"}]
    assert session(lines(*Claude().tell().rows, *titles)).title == "Mine"


def test_an_api_error_is_a_failed_reply_with_no_usage():
    log = Claude()
    log.user("Tides?")
    log.reply("m", text("Overloaded"), isApiErrorMessage=True)
    log.rows[-1]["message"]["model"] = "<synthetic>"
    read = session(lines(*log.rows))
    assert (read.entries[1]["isError"], usage(read)) == (True, None)


def test_no_amount_of_bookkeeping_is_lost():
    notes = [{"type": "new-kind", "number": number} for number in range(MAX_HELD_LINES * 2 + 5)]
    read = session(lines(*Claude().tell().rows, *notes))
    assert [line for kept in read.raw.values() if isinstance(kept, list) for line in kept] == notes


def test_logs_joined_end_to_end_are_separate_sessions():
    read = sessions(lines(*Claude().tell().rows, *Claude(sessionId="t").tell().rows))
    assert [(each.key, said(each)) for each in read] == [("s", TOLD), ("t", TOLD)]
