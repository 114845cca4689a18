import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.harness.turns import is_record, sum_tokens
from agents.models import Entry
from agents.models.tallies import Tally
from agents.store import compaction, erasure, forks, notes, reader, sessions, tally
from agents.store.history import history_of, visible
from tests.support.turns import calls, result, said, user


def random_turn(rng):
    text = f"t{rng.random()}"
    tokens = {"tokens": {"input": rng.randrange(99), "output": 1}, "model": rng.choice("ab")}
    return rng.choice(
        [
            user(text),
            said(text, **tokens),
            calls((text, "f", {})),
            result("x", text),
            result("x", "Error: " + text),
        ]
    )


def grown(agent, rng, size):
    session = sessions.create(agent)
    while session.size < size:
        sessions.append(session, [random_turn(rng) for _ in range(rng.randint(1, 200))])
        if rng.random() < 0.4:
            compaction.compact(session, "sum", "me", "", compaction.last_turns(session, rng.randrange(4)))
    return session


def entries(session):
    return list(history_of(session).entries())


@pytest.mark.parametrize("seed", range(12))
def test_a_fork_is_its_source_with_the_changes_and_is_counted_as_if_read(agent, seed):
    rng = random.Random(seed)
    source = grown(agent, rng, 600)
    before = entries(source)
    at = rng.randrange(1, source.size + 1)
    edits = {rng.randrange(at): rng.choice([None, random_turn(rng)]) for _ in range(rng.randrange(4))}
    insertions = {rng.randrange(at + 1): [random_turn(rng)] for _ in range(rng.randrange(3))}

    made = forks.fork(source, forks.Changes(at, edits, insertions))

    expected = []
    for index, entry in enumerate([*before[:at], None]):
        expected += [*insertions.get(index, ()), *filter(None, [edits.get(index, entry)])]
    got = entries(made)
    assert [e for e in got if not is_record(e)] == [e for e in expected if not is_record(e)]
    assert entries(source) == before
    assert made.size == len(expected)
    assert made.records == [index for index, entry in enumerate(expected) if is_record(entry)]
    assert [got[index]["turns"] for index in made.records] == [i - n for n, i in enumerate(made.records)]
    assert made.failures == sum(entry.get("isError", False) for entry in expected)
    assert made.tokens == sum_tokens(entry.get("tokens") for entry in expected)
    assert made.opening == next((e["content"] for e in expected if e.get("role") == "user"), None)
    folded = got[made.records[-1]]["turns"] if made.records else 0
    since = [index for index in reader.readable_indexes(made, 0) if index > max(made.records, default=-1)]
    assert made.readable == folded + len(since)


def test_a_fork_copies_no_turn_and_reads_few_rows_of_a_long_session(agent):
    source = sessions.create(agent)
    sessions.append(source, [user("q"), said("a")] * 1500)
    with CaptureQueriesContext(connection) as queries:
        made = forks.fork(source, forks.Changes(2900))
    assert (made.size, Entry.objects.count()) == (2900, 3000)
    assert len(queries) <= 9
    assert Tally.objects.count() == 3000 // tally.BLOCK
    erasure.delete_session(source)
    assert tally.kinds(history_of(made)) == "ua" * 1450
    erasure.delete_session(made)
    assert not Tally.objects.exists()


def test_kept_turns_and_notes_follow_their_turns_when_an_earlier_one_is_left_out(agent):
    source = sessions.create(agent)
    sessions.append(source, [user("a"), said("b"), user("c"), said("d")])
    compaction.compact(source, "sum", "me", "", [2, 3])
    notes.put(source, "system", "first")
    notes.put(source, "system", "second", 3)
    made = forks.fork(source, forks.Changes(5, {0: None}))
    assert [e.get("content") for e in visible(made).entries()] == [None, "c", "d"]
    assert [notes.get(made, "system", at) for at in (1, 2)] == ["first", "second"]
    assert notes.get(forks.fork(source, forks.Changes(2)), "system") == "first"


def test_undoing_a_compaction_moves_later_notes_and_forks_with_their_turns(agent):
    session = sessions.create(agent)
    sessions.append(session, [user("a"), said("b")])
    compaction.compact(session, "sum", "me", "")
    sessions.append(session, [user("c"), said("d")])
    notes.put(session, "system", "late", 4)
    child = forks.fork(session, forks.Changes(4))
    assert compaction.undo(session) == 2
    child.refresh_from_db()
    assert [notes.get(session, "system", at) for at in (2, 3)] == [None, "late"]
    assert (child.parent_index, child.records) == (3, [2])
