import contextlib
import random

import anthropic
import openai
import pytest

from agents import jsontext
from agents.errors import Refused
from agents.formats.wire import CODECS
from agents.formats.wire.events import event
from tests.formats.wire.recorded import REQUESTS
from tests.support.histories import mutated
from tests.support.provider import KEY, Provider, Raw

CALLS = [
    {"id": "u1", "name": "dig", "arguments": {"n": 7340032000000000123}},
    {"id": "u2", "name": "fill", "arguments": {}},
]
TOKENS = {"input": 1000, "output": 50, "total": 1050, "cacheRead": 800, "cacheWrite": 100}
REPLY = {"role": "assistant", "content": "naïve 🙂\u2028two\nlines", "toolCalls": CALLS, "tokens": TOKENS}
MESSAGES = [{"role": "user", "content": "go"}]


def said(turn):
    calls = [{key: call[key] for key in ("id", "name", "arguments")} for call in turn.get("toolCalls", ())]
    return turn.get("content"), calls, turn.get("tokens")


def chat_reply(*deltas):
    chunks = [event({"choices": [{"index": 0, "delta": delta}]}) for delta in deltas]
    codec = CODECS["openai-chat"]
    return codec.read_response(codec.read_stream(chunks).body())


def piece(arguments, name=None, **more):
    return {"tool_calls": [{**more, "function": {"name": name, "arguments": arguments}}]}


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


def ask(provider, name, streamed):
    """The response as the official SDK's own helper assembles it, checked against its types."""
    make = anthropic.Anthropic if name == "anthropic" else openai.OpenAI
    with make(base_url=provider.endpoint(name).url, api_key=KEY, _strict_response_validation=True) as client:
        if name == "anthropic":
            api, final, keys = client.messages, "get_final_message", {"messages": MESSAGES, "max_tokens": 9}
        elif name == "openai-chat":
            api, final, keys = client.chat.completions, "get_final_completion", {"messages": MESSAGES}
        else:
            api, final, keys = client.responses, "get_final_response", {"input": MESSAGES}
        if not streamed:
            return api.create(model="stub", **keys).to_dict(warnings=False)
        with api.stream(model="stub", **keys) as stream:
            return getattr(stream, final)().to_dict(warnings=False)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("name", CODECS)
def test_the_official_sdks_read_a_written_reply(provider, name, streamed):
    codec = CODECS[name]
    stream = [codec.keep_alive, *codec.write_stream(REPLY, "stub")]
    provider.answer = lambda body: Raw(stream) if streamed else REPLY
    assert said(codec.read_response(ask(provider, name, streamed))) == said(REPLY)


@pytest.mark.parametrize("name", CODECS)
def test_the_official_sdks_raise_on_an_error_event(provider, name):
    provider.answer = lambda body: Raw([CODECS[name].keep_alive, CODECS[name].error_event(529, "Overloaded")])
    with pytest.raises((openai.APIError, anthropic.APIError), match="Overloaded"):
        ask(provider, name, streamed=True)
    assert CODECS[name].read_stream([CODECS[name].error_event(529, "Overloaded")]).error == "Overloaded"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("name", CODECS)
def test_a_stream_reads_the_same_however_its_bytes_are_cut(name, ending):
    codec = CODECS[name]
    data = b"".join(codec.write_stream(REPLY, "stub")).replace(b"\n", ending)
    for size in (1, 7, len(data)):
        stream = codec.assembler()
        text = "".join(stream.feed(data[start : start + size]) for start in range(0, len(data), size))
        assert (text, stream.finished, stream.error) == (REPLY["content"], True, None)
        assert said(codec.read_response(stream.body())) == said(REPLY)


@pytest.mark.parametrize("name", CODECS)
def test_a_recorded_reply_is_replayed_with_its_thinking(name):
    codec = CODECS[name]
    reply = next(turn for turn in codec.read_request(REQUESTS[name])[1] if turn["role"] == "assistant")
    again = codec.read_response(codec.read_stream(codec.write_stream(reply, "stub")).body())
    assert (again["parts"], said(again)[:2]) == (reply["parts"], said(reply)[:2])


@pytest.mark.parametrize("name", CODECS)
def test_a_cut_stream_says_so_and_keeps_what_came(name):
    codec = CODECS[name]
    data = b"".join(codec.write_stream(REPLY, "stub"))
    after_text = data.index(b"\n\n", data.index(b"lines")) + 2
    for end in (after_text, after_text + 60):
        stream = codec.read_stream([data[:end]])
        assert not stream.finished
        assert codec.read_response(stream.body())["content"] == REPLY["content"]


@pytest.mark.parametrize("place", [{"index": 0}, {}])
def test_a_new_id_starts_a_new_call(place):
    reply = chat_reply(
        piece('{"n"', "a", id="u1", **place),
        piece(":1}", **place),
        piece('{"n":2}', "b", id="u2", **place),
    )
    assert reply["toolCalls"] == [
        {"id": "u1", "name": "a", "arguments": {"n": 1}},
        {"id": "u2", "name": "b", "arguments": {"n": 2}},
    ]


def test_interleaved_calls_and_calls_without_ids_stay_apart():
    reply = chat_reply(
        piece('{"n":', "a", index=0, id="k"),
        piece('{"n":', "b", index=1, id="k"),
        piece("1}", "a", index=0, id="k"),
        piece("2}", index=1),
        piece('{"n":3}', "c"),
    )
    assert [(call["name"], call["arguments"]["n"]) for call in reply["toolCalls"]] == [
        ("a", 1),
        ("b", 2),
        ("c", 3),
    ]


def test_streamed_reasoning_details_are_joined():
    detail = {"type": "reasoning.text", "index": 0}
    pieces = [detail | {"text": "a"}, detail | {"text": "b"}, detail | {"signature": "c2ln"}]
    reply = chat_reply(*({"reasoning_details": [piece]} for piece in pieces))
    assert reply["raw"]["openai-chat"]["reasoning_details"] == [detail | {"text": "ab", "signature": "c2ln"}]


def test_finished_items_stand_in_for_an_empty_final_output():
    codec = CODECS["openai-responses"]
    *events, _ = codec.write_stream(REPLY, "stub")
    last = event({"type": "response.completed", "response": {"status": "completed", "output": []}})
    assert said(codec.read_response(codec.read_stream([*events, last]).body()))[:2] == said(REPLY)[:2]


@pytest.mark.parametrize("name", CODECS)
def test_a_damaged_stream_never_raises(name):
    codec, rng, finished = CODECS[name], random.Random(3), 0
    lines = b"".join(codec.write_stream(REPLY, "stub")).split(b"\n")
    payloads = [jsontext.loads(line[5:]) for line in lines if line.startswith(b"data: {")]
    for _ in range(600):
        damaged = mutated(rng, payloads)
        events = damaged if isinstance(damaged, list) else [damaged]
        stream = codec.read_stream(b"data: %s\n\n" % jsontext.encode(payload) for payload in events)
        finished += stream.finished
        with contextlib.suppress(Refused):
            assert codec.read_response(stream.body())["role"] == "assistant"
    assert finished > 400
