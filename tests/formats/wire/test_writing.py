import copy
import random
import re

import pytest

from agents import jsontext
from agents.formats.wire import CODECS
from agents.harness.request import ModelRequest
from tests.formats.wire import rules
from tests.formats.wire.recorded import ANTHROPIC, CHAT, RESPONSES, SCHEMA, THINKING
from tests.support import histories


def user(text):
    return {"role": "user", "content": text}


def note(text):
    return {"role": "system", "content": text, "source": "harness"}


def calls(*ids, name="look", arguments=None):
    return {
        "role": "assistant",
        "toolCalls": [{"id": i, "name": name, "arguments": arguments or {}} for i in ids],
    }


def result(call_id, text="done"):
    return {"role": "tool", "id": call_id, "name": "look", "content": text}


def write(name, messages, tools=(), marks=(), **settings):
    return CODECS[name].write_request(ModelRequest(messages, [*tools], settings, [*marks]))


def repairs(written):
    return [(repair["rule"], repair.get("index")) for repair in written.repairs]


@pytest.mark.parametrize("name", CODECS)
def test_any_history_gives_a_body_that_obeys_the_providers_rules(name):
    for seed in range(500):
        rng = random.Random(seed)
        messages, tools = histories.history(rng), histories.tools(rng)
        before = copy.deepcopy((messages, tools))
        settings = {"model": rng.choice(["any", "gpt-5", "qwen3", "mistral-small", "gemini-3-pro"])}
        written = write(name, messages, tools, range(len(messages)), **settings)
        rules.check(name, written.body)
        if seed < 100:
            rules.check_types(name, written.body)
        assert (messages, tools) == before
        assert write(name, messages, tools, range(len(messages)), **settings) == written


@pytest.mark.parametrize("name", CODECS)
def test_a_lone_summary_gets_a_user_turn_on_each_side(name):
    written = write(name, [note("head"), {"role": "assistant", "content": "Ferry booked."}, note("date")])
    messages = written.body.get("messages") or written.body["input"]
    assert [m["role"] for m in messages if m["role"] != "system"] == ["user", "assistant", "user"]
    assert {("first-role", 1), ("last-role", 1)} <= set(repairs(written))


def test_an_unanswered_call_gets_an_error_and_a_stray_result_becomes_text():
    written = write("openai-chat", [user("go"), calls("t1", "t2"), result("t1"), result("t9"), user("stop")])
    messages = written.body["messages"]
    assert [message.get("tool_call_id") for message in messages] == [None, None, "t1", "t2", None, None]
    assert "outcome is unknown" in messages[3]["content"]
    assert sorted(repairs(written)) == [("missing-result", 1), ("stray-result", 3)]


def test_what_the_harness_added_is_listed_as_a_repair():
    written = write("anthropic", [user("go"), calls("a"), result("a") | {"added": "No result."}])
    assert written.repairs == [{"rule": "missing-result", "message": "No result.", "index": 2}]


def test_long_ids_are_hashed_and_good_ones_left_alone():
    ids = ["x" * 70 + "1", "x" * 70 + "2", "good"]
    messages = write("openai-chat", [user("go"), calls(*ids), *(result(i, i) for i in ids[::-1])]).body[
        "messages"
    ]
    sent = [call["id"] for call in messages[1]["tool_calls"]]
    assert sent[2] == "good"
    assert {m["tool_call_id"]: m["content"] for m in messages[2:]} == dict(zip(sent, ids, strict=True))


def test_a_longer_history_keeps_the_ids_of_its_start():
    cycle = [calls("0"), result("0")]
    short, long = (write("anthropic", [user("go"), *cycle * n]).body["messages"] for n in (2, 4))
    assert long[: len(short)] == short


def test_mistral_gets_ids_of_nine_characters():
    body = write("openai-chat", [user("go"), calls("call_1"), result("call_1")], model="mistral-nemo").body
    assert re.fullmatch("[a-z0-9]{9}", body["messages"][2]["tool_call_id"])


def test_broken_arguments_are_quoted_in_an_object():
    written = write("anthropic", [user("go"), calls("a", arguments='{"port": "Os'), result("a")])
    assert written.body["messages"][1]["content"][0]["input"] == {"unparsedArguments": '{"port": "Os'}
    assert repairs(written) == [("arguments", 1)]


def test_edited_arguments_replace_their_recorded_spelling():
    turns = CODECS["openai-chat"].read_request(CHAT)[1]
    turns[1]["toolCalls"][1]["arguments"] = {"to": "Iona"}
    call = write("openai-chat", turns).body["messages"][1]["tool_calls"][1]
    assert call["function"]["arguments"] == '{"to":"Iona"}'


def test_edited_text_replaces_its_recorded_blocks():
    turn = CODECS["anthropic"].read_request(ANTHROPIC)[1][0] | {"content": "Fare to Oban"}
    blocks = write("anthropic", [turn]).body["messages"][0]["content"]
    assert [block.get("text") for block in blocks] == ["Fare to Oban", None]


def test_signed_thinking_goes_to_no_other_provider():
    turns = CODECS["anthropic"].read_request(ANTHROPIC)[1]
    assert write("anthropic", turns).body["messages"][1]["content"][:3] == THINKING
    for name in ("openai-chat", "openai-responses"):
        written = write(name, turns)
        assert not re.search("First|c2ln|b3Bh", jsontext.dumps(written.body))
        assert ("foreign-thinking", 1) in repairs(written)


def test_claude_is_told_to_drop_thinking_whose_prompt_changed():
    turns = CODECS["anthropic"].read_request(ANTHROPIC)[1]
    thinking = write("anthropic", turns, model="claude-opus-5-5").body["thinking"]
    assert thinking == {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    assert "thinking" not in write("anthropic", turns, model="claude-sonnet-4-5-20250929").body


def test_only_a_call_without_a_signature_gets_geminis_placeholder():
    recorded = CODECS["openai-chat"].read_request(CHAT)[1][:5]
    written = write(
        "openai-chat", [*recorded, calls("h1", "h2"), result("h1"), result("h2")], model="gemini-3-pro"
    )
    signatures = [
        call.get("extra_content", {}).get("google", {}).get("thought_signature")
        for message in written.body["messages"]
        for call in message.get("tool_calls", ())
    ]
    assert signatures == ["Z2Vt", None, None, "skip_thought_signature_validator", None]
    assert repairs(written) == [("thought-signature", 5)]


@pytest.mark.parametrize("edit", [{"toolCalls": [], "content": "By hand."}, calls("new")])
def test_reasoning_is_left_out_with_the_call_that_it_belonged_to(edit):
    reply = CODECS["openai-responses"].read_request(RESPONSES)[1][2]
    written = write("openai-responses", [user("go"), reply | edit])
    assert "rs_a" not in jsontext.dumps(written.body)
    assert ("lone-reasoning", 1) in repairs(written)


def test_reasoning_that_the_provider_cannot_look_up_is_left_out():
    turns = CODECS["openai-responses"].read_request(RESPONSES)[1]
    sent = jsontext.dumps(
        write("openai-responses", turns, providerOptions={"openai-responses": {"store": False}}).body
    )
    assert ("rs_a" in sent, "rs_b" in sent, "msg_a" in sent, "final_answer" in sent) == (
        True,
        False,
        False,
        True,
    )


def test_half_a_character_is_sent_as_the_replacement_character():
    written = write("openai-chat", [user("half \ud83e of an emoji")])
    assert written.body["messages"] == [user("half \ufffd of an emoji")]
    assert repairs(written) == [("broken-text", 0)]


def test_a_results_image_follows_the_batch_in_chat():
    turns = CODECS["anthropic"].read_request(ANTHROPIC)[1][:4]
    *_, second_result, media = write("openai-chat", turns).body["messages"]
    assert (second_result["tool_call_id"], media["content"][1]["type"]) == ("c2", "image_url")


@pytest.mark.parametrize(
    ("model", "last", "roles"),
    [
        ("gpt-5", "date", "system system user assistant system user system"),
        ("any", "date", "system user assistant user"),
        ("any", "[Context budget] 80%", "system user assistant user system"),
        ("qwen3.5", "[Context budget] 80%", "system user assistant user"),
    ],
)
def test_the_harnesss_notes_go_where_the_server_takes_them(model, last, roles):
    said = {"role": "assistant", "content": "hi"}
    turns = [note("head"), note("[From: a]"), user("one"), said, note("[From: b]"), user("two"), note(last)]
    messages = write("openai-chat", turns, model=model).body["messages"]
    assert " ".join(message["role"] for message in messages) == roles
    assert all(jsontext.dumps(messages).count(turn["content"]) == 1 for turn in turns)


def test_a_tool_loop_only_appends_to_what_anthropic_was_sent():
    turns = [note("head"), user("go")]
    first = write("anthropic", [*turns, note("date")]).body
    second = write("anthropic", [*turns, calls("a"), result("a"), note("date")]).body
    assert (second["system"], second["messages"][:1]) == (first["system"], first["messages"])


def test_cache_marks_end_the_system_prompt_and_the_marked_messages():
    body = write("anthropic", [note("head"), user("go"), calls("a"), result("a")], marks=[1, 3]).body
    ends = [body["system"][-1], *(message["content"][-1] for message in body["messages"])]
    assert ["cache_control" in block for block in ends] == [True, True, False, True]


def test_settings_take_each_providers_names():
    settings = {"maxTokens": 9, "temperature": 0, "topP": 0.5}
    for name, model, expected in [
        ("openai-chat", "gpt-5", {"max_completion_tokens": 9, "temperature": 0, "top_p": 0.5}),
        ("openai-chat", "llama", {"max_tokens": 9, "temperature": 0, "top_p": 0.5}),
        ("openai-responses", "gpt-5", {"max_output_tokens": 9, "temperature": 0, "top_p": 0.5}),
        ("anthropic", "claude-opus-5-5", {"max_tokens": 9}),
    ]:
        body = write(name, [user("go")], model=model, **settings).body
        assert {key: body[key] for key in body.keys() - {"model", "messages", "input"}} == expected


def test_provider_options_add_keys_but_replace_none():
    options = {"openai-chat": {"seed": 1, "messages": [], "stream": False}, "anthropic": {"top_k": 1}}
    assert write("openai-chat", [user("go")], providerOptions=options).body == {
        "messages": [user("go")],
        "seed": 1,
    }


def test_a_response_schema_is_enforced_where_the_provider_can():
    settings = {"model": "any", "responseFormat": {"name": "my fare", "schema": SCHEMA}}
    bodies = {name: write(name, [user("go")], **settings).body for name in CODECS}
    assert bodies["openai-chat"]["response_format"]["json_schema"] == {"name": "my_fare", "schema": SCHEMA}
    assert bodies["openai-responses"]["text"]["format"]["schema"] == SCHEMA
    assert bodies["anthropic"]["output_config"]["format"]["schema"] == SCHEMA | {
        "additionalProperties": False
    }
    for name, body in bodies.items():
        rules.check_types(name, body)


def test_a_response_schema_that_would_be_refused_is_asked_for_in_words():
    body = write("anthropic", [user("go")], responseFormat={"schema": {"type": "integer", "minimum": 1}}).body
    assert "output_config" not in body
    assert '"minimum":1' in body["system"]


def test_a_compatible_responses_server_is_told_that_a_reply_is_a_message():
    turns = [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]
    body = CODECS["openai-responses"].write_request(ModelRequest(turns, settings={"model": "smol"})).body
    assert body["input"][1] == {"type": "message", "role": "assistant", "content": "Hi"}


_REMOTE = {"type": "mcp", "server_label": "far", "server_url": "https://far.invalid"}
_OFFERED = [_REMOTE, {"type": "function", "name": "near"}]
_ADDED = [
    {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool}}
    for tool in ({"type": "web_fetch_20250910", "name": "far"}, {"name": "near"})
]


@pytest.mark.parametrize(
    ("format_", "items"),
    [
        ("openai-responses", [{"type": "additional_tools", "tools": _OFFERED}]),
        (
            "openai-responses",
            [{"type": "additional_tools", "tools": [{"type": "namespace", "tools": _OFFERED}]}],
        ),
        (
            "openai-responses",
            [
                {"type": "tool_search_call", "call_id": "c1"},
                {"type": "tool_search_output", "call_id": "c1", "tools": _OFFERED},
            ],
        ),
        ("anthropic", [{"role": "user", "content": _ADDED}]),
    ],
)
def test_a_history_cannot_add_a_tool_that_the_provider_would_run(format_, items):
    codec = CODECS[format_]
    _, turns = codec.read_request(
        {"messages" if format_ == "anthropic" else "input": [user("a"), *items, user("b")]}
    )
    written = codec.write_request(ModelRequest(turns))
    assert ["near" in str(written.body), "far" in str(written.body)] == [True, False]
    assert "hosted-tool" in [repair["rule"] for repair in written.repairs]
    assert "far" in str(codec.write_request(ModelRequest(turns), to_send=False).body)
