import random

import pytest

from agents import jsontext
from agents.formats.wire import CODECS
from agents.harness.request import ModelRequest
from agents.outbound.providers import Endpoint, splicing
from tests.support import histories

MODELS = ["gpt-5", "claude-fable-5-1", "claude-haiku-4-5", "gemini-3-pro", "mistral-nemo", "gemma-2", "house"]
NOTE = {"role": "system", "content": "Current date: today.", "source": "harness"}


def episode(rng, number):
    """A question, a broken stretch of history and an answer. A few keep unfit ids and names."""
    turns = histories.history(rng, 6)
    if rng.random() < 0.93:
        for turn in turns:
            for holder in [turn] if "id" in turn else turn.get("toolCalls", ()):
                holder.update(id=f"{number}-{holder['id']}".encode("ascii", "ignore").decode(), name="look")
    return [
        {"role": "user", "content": rng.choice(["Why?", " "])},
        *turns,
        {"role": "assistant", "content": "So."},
    ]


@pytest.mark.parametrize("format", CODECS)
def test_a_spliced_request_is_the_very_one_that_is_written_whole(monkeypatch, format):
    monkeypatch.setattr(splicing, "STRIDE", 4)
    endpoint, spliced = Endpoint("stub", format, "http://127.0.0.1"), 0
    for seed in range(50):
        rng = random.Random(seed)
        settings = {"model": rng.choice(MODELS), "responseFormat": rng.choice(["text", "json"])}
        tools = histories.tools(rng) if rng.random() < 0.1 else []
        turns = [NOTE] * rng.randrange(3)
        for number in range(10):
            turns += episode(rng, number)
            messages = turns[: len(turns) - rng.randrange(2)] + [NOTE] * rng.randrange(2)
            marks = sorted({max(len(messages) - 1 - rng.randrange(8), 0) for _ in range(2)})
            request = ModelRequest(messages, tools, settings, marks)
            quick, whole = splicing.write_request(endpoint, request), endpoint.write_request(request)
            assert (jsontext.encode(quick.body), quick.names) == (jsontext.encode(whole.body), whole.names), (
                seed
            )
            spliced += quick.body != whole.body
    assert spliced > 40
