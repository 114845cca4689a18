"""Lists of messages, in the providers' and the frameworks' spellings."""

import pytest

from agents.formats.inferred import infer_tools
from tests.formats.readers import logs
from tests.formats.readers.examples import RECORDS
from tests.formats.readers.files import document, lines, said, session, sessions, usage
from tests.formats.readers.logs import TOLD, chat_messages, langchain_messages, pydantic_messages


def test_lists_are_found_under_any_keys_and_what_is_around_them_is_kept():
    runs = [{"said": chat_messages()[1:], "score": score} for score in (1, 0)]
    first, second = sessions(document({"system_prompt": "Be kind.", "model": "gpt", "runs": runs}))
    assert said(first) == said(second) == TOLD
    assert first.key != second.key
    assert (second.setups[0].system, second.setups[0].settings) == ("Be kind.", {"model": "gpt"})
    assert first.raw["runs"] == [{"score": 1}, {"score": 0}]


def test_lines_that_name_their_sessions_are_told_apart():
    mixed = [message | {"session_id": own_id} for message in chat_messages() for own_id in "ab"]
    assert [said(each) for each in sessions(lines(*mixed))] == [TOLD, TOLD]


def test_calls_without_results_and_results_without_calls_are_flagged_by_position():
    messages = chat_messages()
    messages[2]["tool_calls"].append({"id": "c2", "function": {"name": "wind"}})
    messages.insert(4, {"role": "tool", "tool_call_id": "c9", "content": "stray"})
    warnings = session(document(messages)).warnings
    assert warnings == ["turn 3: result c9 has no call", "turn 1: call c2 (wind) has no result"]


def test_a_file_cannot_choose_a_provider():
    export = RECORDS["venue"][0]
    settings = {"model": "gpt", "url": "http://127.0.0.1:1", "apiKey": "k"}
    read = session(lines({**export, "session": {**export["session"], "settings": settings}}))
    assert read.setups[0].settings == {"model": "gpt"}


def test_a_field_of_the_wrong_type_is_kept_raw():
    read = session(lines([{"role": "user", "content": "Hi", "caller": "did:key:a", "ts": "Monday"}]))
    assert read.entries[0]["raw"] == {"mistyped": {"ts": "Monday"}}
    assert read.warnings == ["turn 0: unusable ts, kept raw"]


def test_mini_swe_agent_has_usage_and_times_under_extra():
    messages = chat_messages()
    messages[2]["extra"] = {
        "timestamp": logs.MILLISECONDS / 1000,
        "response": logs.chat_response({**messages[2]}),
    }
    messages[3]["extra"] = {"returncode": 2}
    messages.append({"role": "exit", "content": "Submitted"})
    read = session(document({"messages": messages, "trajectory_format": "mini-swe-agent-1.1"}))
    assert said(read) == [*TOLD, "exit: Submitted"]
    assert (read.program, read.entries[1]["ts"], usage(read)) == (
        "mini-swe-agent",
        logs.MILLISECONDS,
        logs.TOKENS,
    )
    assert "openai-chat" not in read.entries[1]["raw"]
    assert read.entries[2]["isError"] is True


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ("<system-reminder>Be good.</system-reminder>\nFix  the\nferry", "Fix the ferry"),
        ("We solve issues. Here is one:\nISSUE:\nThe ferry sinks\nIt did twice.", "The ferry sinks"),
        ("Please solve this issue: The ferry sinks\n\nYou can run commands.", "The ferry sinks"),
        ("ferries " * 40, "ferries " * 14 + "ferries…"),
        ("潮" * 200, "潮" * 119 + "…"),
    ],
)
def test_the_title_is_what_the_user_asked(opening, title):
    assert session(lines({"role": "user", "content": opening})).title == title


def test_swe_agent_has_each_commands_time_in_its_trajectory():
    read = session(
        document({"trajectory": [{"action": "tide", "execution_time": 1.5}], "history": chat_messages()})
    )
    assert (said(read), read.entries[2]["ms"]) == (TOLD, 1500)


def test_openhands_events_make_turns_and_a_condensation_knows_what_stayed():
    read = session(lines(*logs.openhands_events()))
    called = "assistant: Looking. tide() tide()"
    assert said(read) == [TOLD[0], called, TOLD[2], "tool: no tide", TOLD[3], "summary: Gist."]
    assert (read.entries[1]["parts"][0]["text"], read.entries[3]["isError"]) == ("Hmm.", True)
    assert (read.entries[5]["kept"], read.setups[0].system, read.warnings) == ([0, 4], "Be brief.", [])
    assert read.raw["events before turn 5"][0]["kind"] == "PauseEvent"


def test_tools_that_a_log_saved_without_names_are_not_passed_off_as_definitions():
    read = session(lines({"messages": chat_messages(), "tools": [{"title": "tide"}]}))
    assert (read.setups[0].tools, read.raw["tools"]) == (None, [{"title": "tide"}])


def test_unknown_fields_are_kept_on_every_message():
    read = session(lines([message | {"novel": n} for n, message in enumerate(chat_messages())]))
    assert read.raw["system message"] == {"novel": 0}
    assert [entry["raw"]["log"] for entry in read.entries] == [{"novel": n} for n in (1, 2, 3, 4)]


def test_an_encrypted_summary_among_items_is_an_unreadable_compaction():
    read = session(lines([*logs.items(), {"type": "compaction", "encrypted_content": "gAAA"}]))
    assert (read.entries[4]["unreadable"], read.entries[4]["turns"]) == (True, 4)
    assert read.entries[4]["raw"]["openai-responses"]["encrypted_content"] == "gAAA"


def test_turns_that_stayed_with_the_provider_are_said_to_be_missing():
    read = session(lines({"model": "gpt", "input": "And then?", "previous_response_id": "resp_1"}))
    assert read.warnings == ["the turns up to response resp_1 stayed with the provider"]


@pytest.mark.parametrize("as_tuples", [False, True])
def test_a_langgraph_history_is_one_session_whose_summary_knows_what_stayed(as_tuples):
    history = [[*state.values()] if as_tuples else state for state in logs.langgraph_history()]
    read = session(document(history))
    assert said(read) == [*TOLD[:3], "summary: Gist.", TOLD[3]]
    assert (read.entries[3]["kept"], usage(read)) == ([1, 2], logs.TWICE)


def test_a_path_that_a_langgraph_thread_left_is_kept():
    told = langchain_messages()
    other = [told[0], {"type": "ai", "id": "9", "content": "No idea."}]
    read = sessions(document([logs.snapshot(other, 1), logs.snapshot(told, 0)]))
    assert [said(each) for each in read] == [TOLD, ["user: Tides?", "assistant: No idea."]]


def test_a_langgraph_stream_of_updates_is_one_session():
    updates = [{"node": {"messages": [message]}} for message in langchain_messages()[1:]]
    assert said(session(lines(*updates))) == TOLD[1:]


def test_langchain_thinking_images_errors_and_invalid_calls_are_kept():
    asked, reply, result, _ = langchain_messages()
    asked["content"] = [{"type": "image", "base64": "AAAA", "mime_type": "image/png"}]
    reply["additional_kwargs"] = {"reasoning_content": "Hmm."}
    reply["invalid_tool_calls"] = [{"id": "c2", "name": "wind", "args": '{"cut', "error": "bad JSON"}]
    reply["response_metadata"] = {"status": "completed"}
    asked, reply, result = session(lines([asked, reply, result | {"status": "error"}])).entries
    assert (asked["parts"][0]["mediaType"], asked["parts"][0]["data"]) == ("image/png", "AAAA")
    assert (reply["parts"][0]["text"], reply["toolCalls"][1]["arguments"]) == ("Hmm.", '{"cut')
    assert (reply["finishReason"], result["isError"]) == ("tool_calls", True)


def test_pydantic_instructions_are_shown_once_and_again_where_they_change():
    messages = pydantic_messages() + pydantic_messages()
    messages[4]["instructions"] = messages[6]["instructions"] = "Be long."
    setups = session(lines(messages)).setups
    assert {index: (setup.system, setup.settings["model"]) for index, setup in setups.items()} == {
        0: ("Be brief.", "gpt"),
        4: ("Be long.", "gpt"),
    }


def test_a_pydantic_retry_is_a_failed_result_and_binary_data_is_plain_base64():
    messages = pydantic_messages()
    messages[0]["parts"][0]["content"] = [
        "Tides?",
        {"kind": "binary", "media_type": "image/png", "data": "-_-_"},
    ]
    messages[2]["parts"][0]["part_kind"] = "retry-prompt"
    read = session(lines(messages))
    assert (said(read), read.entries[2]["isError"]) == (TOLD, True)
    assert read.entries[0]["parts"][0]["data"] == "+/+/"


def test_copied_atif_steps_are_shown_but_not_counted():
    trajectory = logs.trajectory()
    trajectory["steps"][2]["is_copied_context"] = True
    read = session(lines(trajectory))
    assert (said(read), usage(read), read.setups[0].system) == (TOLD, logs.TOKENS, "Be brief.")


def test_an_embedded_atif_subagent_sits_under_its_call():
    trajectory = logs.trajectory() | {"subagent_trajectories": [logs.trajectory() | {"trajectory_id": "sub"}]}
    trajectory["steps"][2]["observation"]["results"][0]["subagent_trajectory_ref"] = [
        {"trajectory_id": "sub"}
    ]
    main, subagent = sessions(lines(trajectory))
    assert (main.subagents, subagent.parent, subagent.parent_call) == ({2: subagent.key}, main.key, "c1")


def test_a_page_of_a_covia_history_says_what_it_lacks():
    entries = [{"role": "user", "content": "Hi"}, {"summary": "Gist.", "turns": 11, "kept": [3, 10]}]
    read = session(lines({"entries": entries, "contextStart": 11, "start": 10, "size": 12}))
    assert (read.entries[1]["kept"], read.entries[1]["turns"]) == ([0], 1)
    assert read.warnings == ["this page of the history holds only entries 10 to 11 of 12"]


def test_inferred_tools_admit_every_call_seen_and_are_marked():
    def called(**arguments):
        return [{"role": "assistant", "toolCalls": [{"id": "", "name": "tide", "arguments": arguments}]}]

    (tool,) = infer_tools(
        called(day=1.5, ports=[None]), known=infer_tools(called(day=1, ports=["Oslo"], all=True))
    )
    assert tool["inferred"] is True
    assert tool["parameters"] == {
        "type": "object",
        "properties": {
            "day": {"type": "number"},
            "ports": {"type": "array", "items": {"type": ["null", "string"]}},
            "all": {"type": "boolean"},
        },
        "required": ["day", "ports"],
    }


def test_output_items_beside_their_input_are_the_last_turn_even_without_usage():
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Noon"}]}
    read = session(document({"input": [{"role": "user", "content": "Tides?"}], "output": [reply]}))
    assert said(read) == ["user: Tides?", "assistant: Noon"]


def test_logged_calls_are_joined_by_the_response_that_they_follow():
    def call(word, previous=None):
        output = [{"type": "message", "role": "assistant", "content": word.upper()}]
        response = {"id": word, "object": "response", "output": output}
        return {"model": "m", "input": word, "previous_response_id": previous, "response": response}

    read = sessions(lines(call("a"), call("x"), call("b", "a")))
    assert [(len(each.entries), each.warnings) for each in read] == [(2, []), (4, [])]
    assert said(read[1]) == ["user: a", "assistant: A", "user: b", "assistant: B"]
