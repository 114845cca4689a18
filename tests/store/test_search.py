import random

import pytest
from django.db import connection

from agents.analysis.wording import tidy, wording
from agents.store import erasure, forks, search, sessions
from agents.store.search import engines
from tests.support.turns import calls, said, user

ALPHABET = "abAB \n\"'%_\\*()-:ßİı東京🙂\0\ud83eé"


def held(agent, *turns):
    session = sessions.create(agent)
    sessions.append(session, turns)
    return session


def delete(session):
    erasure.delete_session(session)
    erasure.scrub()


def found(query, limit=500, **filters):
    hits, _ = search.find(query, search.Filters("owner", **filters), limit)
    return [(hit.session.pk, hit.index) for hit in hits]


def pages():
    """Of the index, by table."""
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute("SELECT text::bytea FROM search")
            return {"search": b"".join(text for (text,) in cursor.fetchall())}
        return {
            table: b"".join(block for (block,) in cursor.execute(f"SELECT block FROM {table}").fetchall())
            for table in connection.introspection.table_names(cursor)
            if table.startswith("search_") and table.endswith("_data")
        }


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(engines, "_PART", 3000)


@pytest.mark.parametrize("rare", [4000, 3])
def test_it_finds_exactly_what_reading_every_turn_would(agent, monkeypatch, rare):
    monkeypatch.setattr(engines, "_RARE", rare)
    rng = random.Random(rare)
    turns = [user("".join(rng.choices(ALPHABET, k=rng.choice([1, 2, 30, 30, 30, 5000])))) for _ in range(40)]
    session = held(agent)
    for start in range(0, 40, 7):
        sessions.append(session, turns[start : start + 7])
    texts = [wording(turn).casefold() for turn in turns]
    for _ in range(120):
        text = rng.choice(turns)["content"]
        start = rng.choice([rng.randrange(len(text)), len(text) - 1, min(1950, len(text) - 1)])
        query = text[start : start + rng.choice([1, 2, 3, 4, 9, 150])].upper()
        wanted = tidy(query).casefold()
        assert found(query) == [(session.pk, i) for i in reversed(range(40)) if wanted in texts[i]], ascii(
            query
        )


def test_text_that_straddles_two_pieces_of_a_long_turn_is_found(agent):
    needle = "the quick brown fox jumps over the lazy dog and runs far away"
    session = held(agent, *(user("x" * lead + needle + "y" * 3000) for lead in range(1980, 2060)))
    assert len(found(needle)) == session.size


@pytest.mark.parametrize(
    "query",
    [
        "C:\\temp\\new",
        'say "hi" twice',
        "cafe\u0301",
        "STRASSE",
        "pondering",
        "4417",
        '"order": 4417}',
        'e","order":44',
    ],
)
def test_arguments_and_thinking_are_found_as_they_read(agent, query):
    arguments = {"path": "C:\\temp\\new", "text": 'say "hi"\ntwice', "in": "Café, Straße", "order": 4417}
    session = held(agent, calls(("c", "write", arguments), parts=[{"type": "thinking", "text": "pondering"}]))
    assert found(query) == [(session.pk, 0)]


def test_pages_of_hits_miss_none_and_repeat_none(agent):
    for _ in range(3):
        held(agent, *[user("ferry"), said("no")] * 9)
    seen, before = [], None
    while before or not seen:
        hits, before = search.find("ferry", search.Filters("owner"), 4, before)
        seen += [(hit.session.pk, hit.index) for hit in hits]
    assert seen == found("ferry") and len(seen) == 27


def test_a_shared_turn_is_one_hit_and_passes_to_the_fork_when_its_source_goes(agent):
    source = held(agent, user("hello"), user("ferry"), said("ferry times"))
    fork = forks.fork(source, forks.Changes(2, {0: None}))
    assert found("ferry") == [(source.pk, 2), (source.pk, 1)]
    assert found("ferry", session=fork) == [(fork.pk, 0)]
    erasure.delete_session(source)
    assert found("ferry") == [(fork.pk, 0)]
    search.rebuild()
    assert found("ferry") == [(fork.pk, 0)]


@pytest.mark.parametrize("others", [1, 500])
def test_deleted_text_leaves_the_index_itself(agent, transactional_db, others):
    rng = random.Random(0)
    kept = held(agent, *(user(rng.randbytes(900).hex() + " stays") for _ in range(others)))
    secret = held(agent, user("ЖЯФ"), user("more ЖЯФ"))

    def indexed():
        return any("яф".encode() in held for held in pages().values())

    assert indexed()
    delete(secret)
    assert not indexed()
    assert len(found("stays", 2000)) == others
    delete(kept)


def test_a_deletion_rewrites_only_the_parts_that_held_the_session(agent, transactional_db, monkeypatch):
    monkeypatch.setattr(engines, "_PART", 1)
    made = [held(agent, user(f"kettle number {number}")) for number in range(5)]
    sessions.append(made[2], [user("a late kettle ЖЯФ")])
    before = pages()
    erasure.delete_session(made.pop(2))
    search.purge()  # As at the next start, had the process been killed here.
    after = pages()
    assert sum(before[table] != after[table] for table in before) == 1
    assert not any("яф".encode() in held for held in after.values())
    assert found("kettle") == [(session.pk, 0) for session in reversed(made)]
    for session in made:
        delete(session)
