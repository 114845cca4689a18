import json
import random

import pytest
from django.db.models import Sum
from django.db.models.functions import Length
from hypothesis import given
from hypothesis import strategies as st

from agents.models.sent import Sent
from agents.store import deltas, erasure, sent, sessions
from agents.store.history import history_of

EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 900), st.binary(max_size=200)), max_size=5)


@given(st.lists(EDITS, min_size=1, max_size=6), st.booleans())
def test_a_chain_of_differences_gives_back_every_string(rounds, repetitive):
    text = b"abcdefg" * 600 if repetitive else random.Random(1).randbytes(4000)
    old, chain = b"", []
    for edits in rounds:
        for where, removed, inserted in edits:
            at = int(where * len(text))
            text = text[:at] + inserted + text[at + removed :]
        pieces, added = deltas.difference(old, text)
        chain.insert(0, (pieces, lambda added=added: added))
        assert deltas.rebuild(chain) == text
        old = text


def converse(session, calls, write=lambda messages, number: {"messages": messages}):
    noise, messages, bodies = random.Random(session.size), [], {}
    for number in range(calls):
        turns = [{"role": role, "content": noise.randbytes(300).hex()} for role in ("user", "assistant")]
        body = json.dumps(write([*messages, turns[0]], number), indent=1).encode()
        messages += turns
        with sessions.locked(session):
            sessions.append(session, turns)
            sent.keep(session, session.size - 1, "openai-chat", body)
        bodies[session.size - 1] = body
    return bodies


def fork(session, *pieces):
    forked = sessions.create(session.agent)
    sessions.rewrite(forked, [history_of(session)[piece] for piece in pieces])
    return forked


PROMPT = random.Random(9).randbytes(2000).hex()
CLIENTS = {
    "appends": lambda messages, n: {"messages": messages, "tools": PROMPT},
    "dates its prompt": lambda messages, n: {"system": f"Call {n}. {PROMPT}", "messages": messages},
    "moves a mark": lambda messages, n: {"messages": [*messages[:-1], {"mark": 1, **messages[-1]}]},
    "trims": lambda messages, n: {"system": PROMPT, "messages": messages[-21:]},
}


@pytest.mark.parametrize("client", CLIENTS)
def test_requests_come_back_exactly_and_take_little_room(agent, client):
    session = sessions.create(agent)
    bodies = converse(session, 40, CLIENTS[client])
    assert {index: sent.request_at(session, index).body for index in sent.indexes(session)} == bodies
    assert sent.request_at(session, 0) is sent.request_at(session, 80) is None
    assert Sent.objects.aggregate(size=Sum(Length("added")))["size"] < 2200 + 40 * 150


def test_a_fork_keeps_the_requests_of_the_turns_it_shares_and_no_others(agent):
    session = sessions.create(agent)
    bodies = converse(session, 4)
    forked = fork(session, slice(0, 4))
    own = converse(forked, 1)
    erasure.delete_session(session)
    kept = {index: sent.request_at(forked, index).body for index in sent.indexes(forked)}
    assert kept == {1: bodies[1], 3: bodies[3], **own}
    assert Sent.objects.count() == 3
    erasure.delete_session(forked)
    assert not Sent.objects.exists()


def test_a_request_that_held_an_erased_turn_goes_with_it(agent):
    session = sessions.create(agent)
    converse(session, 3)
    forked = fork(session, slice(0, 2), slice(3, 6))
    assert sent.indexes(forked) == [1, 2, 4]
    erasure.delete_session(session)
    assert sent.indexes(forked) == [1]


def test_a_request_without_a_reply_is_found_by_its_id(agent):
    session = sessions.create(agent)
    converse(session, 1)
    sent_id = sent.keep(session, session.size, "anthropic", b"\xff not even JSON")
    assert sent.request_by_id(session, sent_id) == sent.Request("anthropic", b"\xff not even JSON")
    assert sent.indexes(session) == [1]


def test_an_unrelated_request_between_two_replies_does_not_make_the_second_costly(agent):
    session = sessions.create(agent)
    converse(session, 1, CLIENTS["appends"])
    sent.keep(session, session.size, "anthropic", b"a subgoal")
    bodies = converse(session, 1, CLIENTS["appends"])
    assert sent.request_at(session, 3).body == bodies[3]
    assert len(Sent.objects.last().added) < 200


def test_a_request_goes_with_an_erased_turn_also_when_its_own_session_went_first(agent):
    root = sessions.create(agent)
    converse(root, 1)
    middle = fork(root, slice(0, 2))
    converse(middle, 1)
    leaf = fork(middle, slice(1, 4))
    erasure.delete_session(middle)
    assert sent.indexes(leaf) == [0, 2]
    erasure.delete_session(root)
    assert sent.indexes(leaf) == []
