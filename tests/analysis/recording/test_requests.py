import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.analysis.recording import requests
from agents.analysis.recording.marks import Marks
from agents.formats.wire import CODECS
from agents.harness.request import ModelRequest

TEXTS = st.sampled_from(["ok", '"},{"role":"assistant"', "é\n]", "HALF"])


def rounds(texts):
    turns = [{"role": "system", "content": "Be brief."}]
    for number, text in enumerate(texts):
        call = {"id": f"c{number}", "name": "f", "arguments": {"n": number}}
        turns += [
            {"role": "user", "content": "go"},
            {"role": "assistant", "content": "ok", "toolCalls": [call]},
            {"role": "tool", "id": call["id"], "name": "f", "content": text},
        ]
    return turns


def body_of(codec, turns, **style):
    body = codec.write_request(
        ModelRequest(turns, settings={"model": "m"}, cache_marks=[len(turns) - 1])
    ).body
    return json.dumps(body, **style).replace("HALF", "half \\ud83e").encode()


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
@given(st.lists(st.lists(TEXTS, min_size=1, max_size=3), max_size=6), st.sampled_from([None, 1]), st.data())
def test_reading_only_the_end_gives_what_reading_it_all_would(codec, steps, indent, data):
    texts = []
    for step in steps:
        texts = texts[: data.draw(st.integers(max(len(texts) - 2, 0), len(texts)))] + step
        body = body_of(codec, rounds(texts), indent=indent)
        reading, (setup, turns) = requests.read(codec, body), codec.read_request(json.loads(body))
        assert (reading.setup, reading.marks) == (setup, Marks.of(turns))
        assert reading.newest == turns[-len(reading.newest) :]
        assert reading.turns_from(1) == turns[1:]


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
def test_a_long_conversation_is_not_read_again(codec):
    for size in (200, 201, 202):
        reading = requests.read(codec, body_of(codec, rounds(["HALF"] * size)))
    assert (len(reading.marks), len(reading.newest) < 10) == (606, True)
