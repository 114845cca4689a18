"""Damaged input gets a result or a refusal, and no other exception. VENUE_SOAK=1 tries far more of it."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from agents import jsontext
from agents.analysis.checks import yamltext
from agents.analysis.checks.shape import read_check
from agents.analysis.recording import requests
from agents.analysis.recording.marks import Marks
from agents.errors import Refused
from agents.formats.wire import CODECS
from agents.harness.conversation import Conversation
from agents.harness.reply import read_reply, with_spelled_call
from agents.harness.request import ModelRequest
from agents.runtime.recording import recorder, replies
from agents.store import agents, deltas, jobs, proxy_keys, sent, sessions
from agents.store.history import visible
from tests.formats.wire.recorded import REQUESTS
from tests.support.histories import mutated

SCALE = 100 if os.environ.get("VENUE_SOAK") else 1

INSERTS = [
    *(bytes([byte]) for byte in b"{}[]\"',:\\/#&*!|>-?%\0\t\r\n \xff"),
    *(text.encode() for text in ("\ufeff", "\x85", "\u2028", "٣", "\\ud83e", "\\U0011ffff", "null", "1e999")),
    *(b"\n\n", b"data:", b"[DONE]", b"---\n", b"\xed\xa0\xbe", b"{99999999999}"),
    *(piece * 5000 for piece in (b"9", b"[", b"(", b" ", b"a")),
]


def damaged(rng, data):
    """With a few stretches cut, repeated or put in."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        end = start + rng.choice((0, 0, 1, 5, 60))
        middle = rng.choice((b"", data[start:end] * 2, rng.choice(INSERTS), rng.choice(INSERTS)))
        data = data[:start] + middle + (data[end:] if rng.random() < 0.95 else b"")
    return data


def damaged_text(rng, text):
    return damaged(rng, text.encode()).decode(errors="surrogateescape")


def damaged_json(rng, value):
    return (
        damaged(rng, jsontext.encode(value)) if rng.random() < 0.3 else jsontext.encode(mutated(rng, value))
    )


def fuzz(rounds, make, use):
    """Both outcomes must occur, or the inputs have stopped reaching the code."""
    rng, results = random.Random(rounds), 0
    for _ in range(rounds * SCALE):
        given = make(rng)
        try:
            use(given)
            results += 1
        except Refused as refusal:
            assert str(refusal)
        except BaseException as error:
            error.add_note(f"For {given!r:.3000}")
            raise
    assert 0 < results < rounds * SCALE


def replies_of(codec):
    return [turn for turn in codec.read_request(REQUESTS[codec.name])[1] if turn["role"] == "assistant"]


def damaged_stream(rng, codec):
    events = codec.write_stream(rng.choice(replies_of(codec)), "m")
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(events))
        payload = events[at].partition(b"data: ")[2]
        options = [b"", events[at] * 2, rng.choice(events), damaged(rng, events[at])]
        with suppress(Refused):
            options += [b"data: %s\n\n" % jsontext.encode(mutated(rng, jsontext.parse(payload)))] * 4
        events[at] = rng.choice(options)
    return b"".join(events)


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
def test_a_stream_reads_the_same_in_pieces_and_its_reply_can_be_sent_to_any_provider(codec):
    def use(data):
        whole = codec.read_stream([data])
        pieces = codec.read_stream(data[at : at + 37] for at in range(0, len(data), 37))
        assert (pieces.body(), pieces.error, pieces.finished) == (whole.body(), whole.error, whole.finished)
        if not whole.finished:
            raise Refused("cut")
        conversation = Conversation().add([read_reply(codec.read_response(whole.body()))]).closed()
        for target in CODECS.values():
            assert jsontext.encode(target.write_request(ModelRequest(conversation.messages)).body)

    fuzz(100, lambda rng: damaged_stream(rng, codec), use)


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
def test_a_request_reads_the_same_after_an_earlier_one_as_alone(codec):
    key = codec.messages_key
    longer = REQUESTS[codec.name] | {key: REQUESTS[codec.name][key] * 2}

    def use(body):
        requests.forget()
        requests.read(codec, jsontext.encode(longer))
        try:
            setup, turns = codec.read_request(jsontext.parse(body))
        except Refused:
            with pytest.raises(Refused):
                requests.read(codec, body)
            raise
        for _ in range(2):
            reading = requests.read(codec, body)
            assert (reading.setup, reading.marks, reading.turns) == (setup, Marks.of(turns), turns)
            assert reading.newest == turns[len(turns) - len(reading.newest) :]

    fuzz(60, lambda rng: damaged_json(rng, longer), use)


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
def test_a_call_through_the_proxy_is_recorded_with_its_request_whatever_the_answer(agent, codec):
    def make(rng):
        body = damaged_json(rng, REQUESTS[codec.name])
        response = damaged_json(rng, codec.write_response(rng.choice(replies_of(codec)), "m"))
        return body, replies.Answer(
            rng.choice((200, 200, 500)), [], rng.choice((response, damaged_stream(rng, codec)))
        )

    def use(given):
        body, answer = given
        call = recorder.ModelCall(proxy_keys.create(agent)[1], codec, lambda: body, len(body), "run")
        recorder.record(call, answer, call.started, None, None)
        session = agent.sessions.latest("updated", "pk")
        assert Conversation().add(visible(session).entries()).turns == session.turns
        assert sent.request_at(session, sent.indexes(session)[-1]).body == body

    fuzz(15, make, use)


def test_text_spells_a_control_tool_only_with_its_exact_name_and_one_whole_object():
    def use(text):
        reply = with_spelled_call(read_reply(text), ["complete"], 0)
        assert reply["content"] == text
        if "toolCalls" not in reply:
            raise Refused("plain text")
        (call,), rest = reply["toolCalls"], text.strip().removeprefix("complete")
        assert call["arguments"] == jsontext.parse(rest.strip().removeprefix(":").strip() or "{}")

    fuzz(500, lambda rng: damaged_text(rng, ' complete: {"result": {"n": [1, 2.5], "why": "a } b"}}\n'), use)


def test_a_written_reply_has_distinct_ids_and_can_be_sent_to_any_provider():
    call = {
        "id": "k",
        "name": "f",
        "arguments": json.dumps(json.dumps({"a": 1})),
        "raw": {"openai-chat": {"x": 1}},
    }
    written = [
        {**reply, "toolCalls": [call, call]} for codec in CODECS.values() for reply in replies_of(codec)
    ]

    def use(given):
        reply = read_reply(given)
        ids = [call["id"] for call in reply.get("toolCalls", ())]
        assert len(set(filter(None, ids))) == len(ids)
        for codec in CODECS.values():
            assert codec.write_request(ModelRequest(Conversation().add([reply]).closed().messages)).body
            assert codec.read_stream(codec.write_stream(reply, "m")).finished

    fuzz(100, lambda rng: mutated(rng, rng.choice(written)), use)


def test_a_reference_is_looked_up_or_refused(agent):
    session = sessions.create(agent)

    def use(given):
        found = agents.find(*agents.read_reference(given, "owner"))
        assert found is None or given.endswith("bob")

    def use_id(given):
        assert sessions.find(agent, given) is None or given.lower().removeprefix("0x") == session.sid
        with pytest.raises(Refused):
            jobs.get("owner", given)

    fuzz(300, lambda rng: damaged_text(rng, rng.choice(("bob", "/g/bob", "did:venue:owner/g/bob"))), use)
    fuzz(300, lambda rng: damaged_text(rng, f"0x{session.sid.upper()}"), use_id)


CHECK = {
    "agent": "agent.yaml",
    "history": [{"summary": "Paid.", "turns": 4}, {"role": "user", "content": "Refund\nit."}],
    "reply": {"toolCalls": [{"id": "a", "name": "refund", "arguments": {"order": 7340032000000000123}}]},
    "results": {"a": {"ok": True}},
    "ignore": {"fields": ["ts"], "patterns": [r"(ord)-\d{4}"]},
    "expect": {"calls": [{"name": "refund"}], "outcome": "continues", "prompt": {"contains": ["Paid"]}},
}


def test_a_check_file_is_read_and_can_be_rewritten_or_is_refused_at_a_line():
    example = Path(__file__).parents[1] / "examples" / "langgraph" / "refund.check.yaml"
    files = [example.read_bytes(), yamltext.dump(CHECK).encode(), json.dumps(CHECK, indent=1).encode()]

    def make(rng):
        return (
            damaged(rng, rng.choice(files))
            if rng.random() < 0.7
            else json.dumps(mutated(rng, CHECK)).encode()
        )

    def use(data):
        document = yamltext.load(data)
        try:
            check = read_check(document.value)
        except Refused as refusal:
            assert document.line_of(refusal.field) >= 1
            raise
        assert all(isinstance(name, str) for name in check.replayed_tools)
        assert yamltext.load(document.with_key("expect", {})).value == document.value | {"expect": {}}

    fuzz(200, make, use)


def test_every_body_of_a_chain_comes_back_from_its_differences():
    rng = random.Random(0)
    for _ in range(20 * SCALE):
        old, chain = b"", []
        body = rng.choice((b"", b"ab" * 3000, jsontext.encode(REQUESTS), rng.randbytes(50) * 90))
        for _ in range(10):
            cut = rng.randint(0, len(body))
            body = rng.choice((damaged(rng, body), damaged(rng, body), body[cut:] + body[:cut], body[cut:]))
            pieces, added = deltas.difference(old, body)
            chain.insert(0, (pieces, lambda added=added: added))
            assert deltas.rebuild(chain) == body
            old = body
