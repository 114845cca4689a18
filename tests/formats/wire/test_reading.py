import contextlib
import random

import pytest

from agents import jsontext
from agents.errors import Refused
from agents.formats.wire import CODECS
from agents.harness.request import ModelRequest
from tests.formats.wire.recorded import ANTHROPIC, REQUESTS, RESPONSES
from tests.support.histories import mutated

chat, responses, anthropic = CODECS.values()


def rewritten(body, source, target):
    setup, turns = CODECS[source].read_request(body)
    turns = jsontext.loads(jsontext.encode(turns))
    system = [{"role": "system", "content": setup.system}] if setup.system else []
    request = ModelRequest([*system, *turns], setup.tools, setup.settings)
    return CODECS[target].write_request(request, to_send=False)


@pytest.mark.parametrize("name", CODECS)
def test_a_request_is_written_back_as_it_was_recorded(name):
    written = rewritten(REQUESTS[name], name, name)
    assert written.body == REQUESTS[name]
    assert written.repairs == []


def test_results_are_turns_with_the_name_of_their_call():
    _, turns = anthropic.read_request(ANTHROPIC)
    assert [turn["role"] for turn in turns] == [
        *("user", "assistant", "tool", "tool", "user"),
        *("assistant", "tool", "assistant"),
    ]
    assert turns[3] == {"role": "tool", "id": "c2", "name": "fare", "content": "no ferry", "isError": True}
    assert (turns[0]["content"], turns[-1]["content"]) == ("Fare?\nNow.", "It is 31.")


def test_neighbouring_items_from_the_model_are_one_turn():
    _, turns = responses.read_request(RESPONSES)
    assert [turn["role"] for turn in turns] == ["system", "user", "assistant", *["tool"] * 3, "assistant"]
    assert [(call["name"], call["arguments"]) for call in turns[2]["toolCalls"]] == [
        ("fare", {"to": "Oban"}),
        ("sql", {"input": "select 1"}),
        ("local_shell", {"action": {"command": ["ls"]}}),
    ]


def test_text_is_stored_once():
    for name, body in REQUESTS.items():
        stored = jsontext.dumps(CODECS[name].read_request(body)[1])
        assert (stored.count("Fare?"), stored.count("Oban")) == (1, 1)


def test_a_cache_mark_does_not_change_a_turn():
    marked = {"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}}
    for codec in CODECS.values():
        assert codec.read_messages([{"role": "user", "content": [marked]}]) == [
            {"role": "user", "content": "hi"}
        ]


def test_old_and_loose_spellings_of_calls_are_paired():
    turns = chat.read_messages(
        [
            {"role": "assistant", "function_call": {"name": "old", "arguments": '"{\\"a\\":1}"'}},
            {"role": "function", "name": "old", "content": "1"},
            {
                "role": "assistant",
                "tool_calls": [{"id": 0, "function": {"name": n, "arguments": {}}} for n in "ab"],
            },
            {"role": "tool", "tool_call_ids": ["0"], "content": "2"},
            {"role": "tool", "content": {"rows": 3}},
            {"role": "tool", "tool_call_id": "t9", "content": "stray"},
        ]
    )
    assert turns[0]["toolCalls"][0]["arguments"] == {"a": 1}
    results = [(turn["id"], turn["name"]) for turn in turns if turn["role"] == "tool"]
    assert results == [("", "old"), ("0", "a"), ("0", "b"), ("t9", "")]
    assert turns[4]["structuredContent"] == {"rows": 3}


def test_cached_tokens_are_counted_once():
    expected = {"input": 1000, "output": 50, "total": 1050, "cacheRead": 800}
    details = {"cached_tokens": 800}
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": details}
    assert chat.read_usage(usage) == expected
    usage = {"input_tokens": 1000, "output_tokens": 50, "input_tokens_details": details}
    assert responses.read_usage(usage) == expected
    usage = {"input_tokens": 100, "cache_read_input_tokens": 800, "cache_creation_input_tokens": 100}
    assert anthropic.read_usage(usage | {"output_tokens": 50}) == expected | {"cacheWrite": 100}


@pytest.mark.parametrize("usage", [None, {}, {"input_tokens": None}, "12"])
def test_missing_usage_is_not_zero(usage):
    assert [codec.read_usage(usage) for codec in CODECS.values()] == [None] * 3


def test_a_reply_to_act_on_has_no_call_that_the_provider_already_ran():
    body = {**ANTHROPIC["messages"][-1], "stop_reason": "end_turn"}
    reply = anthropic.read_response(body)
    assert ("toolCalls" in reply, reply["content"], reply["finishReason"]) == (False, "It is 31.", "stop")
    assert [turn["role"] for turn in anthropic.read_output(body)] == ["assistant", "tool", "assistant"]


@pytest.mark.parametrize("name", CODECS)
def test_a_damaged_request_is_refused_or_can_be_written_in_every_format(name):
    rng, read = random.Random(1), 0
    for _ in range(700):
        body = mutated(rng, REQUESTS[name])
        with contextlib.suppress(Refused):
            for target in CODECS:
                assert jsontext.encode(rewritten(body, name, target).body)
            read += 1
    assert read > 600


@pytest.mark.parametrize("name", CODECS)
def test_a_damaged_response_is_refused_or_can_be_replayed_in_every_format(name):
    codec, rng, read = CODECS[name], random.Random(2), 0
    replies = [turn for turn in codec.read_request(REQUESTS[name])[1] if turn["role"] == "assistant"]
    for _ in range(500):
        body = mutated(rng, codec.write_response(rng.choice(replies), "any"))
        with contextlib.suppress(Refused):
            assert codec.read_output(body)
            for target in CODECS.values():
                assert target.read_stream(target.write_stream(codec.read_response(body), "any")).finished
            read += 1
    assert read > 250  # Most damage leaves a reply that can be read.


def test_a_result_whose_status_is_failed_is_an_error_and_goes_back_as_it_came():
    result = {"type": "tool_result", "tool_use_id": "a", "content": "No.", "status": "failed"}
    messages = [
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "pay", "input": {}}]},
        {"role": "user", "content": [result]},
    ]
    turns = CODECS["anthropic"].read_messages(messages)
    assert turns[-1]["isError"]
    assert CODECS["anthropic"].write_request(ModelRequest(turns)).body["messages"] == messages
