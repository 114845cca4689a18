import itertools

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.errors import Refused
from agents.formats.transcript import Setup, Transcript
from agents.models import Entry, Session
from agents.store import agents, compaction, forks, imports, notes, sessions, supplied
from agents.store.history import history_of, visible
from agents.store.imports import matching, spool
from agents.store.imports.spool import spooled
from tests.support.logs import texts


def store_all(agent, transcripts):
    with spooled(transcripts) as spool:
        return [stored.session for stored in imports.Storing(agent, spool).run()]


def turns(words):
    return [{"role": "user", "content": word} for word in words]


def store(agent, words, key="log", **more):
    (session,) = store_all(agent, [Transcript(key, turns(words), **more)])
    return session


def held(session, view=history_of):
    session.refresh_from_db()
    return "".join(texts(view(session).entries()))


def compact(session):
    with sessions.locked(session):
        compaction.compact(session, "|", "did:venue:owner", "")


@pytest.fixture
def short_batches(monkeypatch):
    monkeypatch.setattr(spool, "BATCH_ENTRIES", 2)


def test_a_grown_source_appends_after_a_compaction_and_leaves_a_fork_alone(agent):
    session = store(agent, "abc")
    with sessions.locked(session):
        fork = forks.fork(session, forks.Changes(2))
    compact(session)

    assert store(agent, "abcde") == session
    assert (held(session), held(session, visible), held(fork)) == ("abc|de", "|de", "ab")


def test_an_older_copy_changes_nothing(agent):
    session = store(agent, "abcd", title="New")
    assert store(agent, "ab", title="Old") == session
    assert (held(session), session.title, Entry.objects.count()) == ("abcd", "New", 4)


def test_a_revised_ending_is_replaced_and_the_compaction_stays(agent):
    session = store(agent, "abc")
    compact(session)
    store(agent, "abXY")
    assert held(session) == "abX|Y"


def test_another_conversation_under_the_same_id_gets_its_own_session(agent):
    first, second = store(agent, "abc"), store(agent, "xyz")
    assert (store(agent, "abcd"), store(agent, "xyzw")) == (first, second)
    assert (held(first), held(second)) == ("abcd", "xyzw")


def test_two_runs_of_one_prompt_never_replace_each_other(agent):
    first, second = store(agent, "abc", "opening:1"), store(agent, "abX", "opening:1")
    assert store(agent, "abXY", "opening:1") == second
    assert (held(first), held(second)) == ("abc", "abXY")


def test_two_runs_that_differ_only_in_their_tools_are_two_sessions(agent):
    def run(tool):
        return store(agent, "ab", "opening:1", setups={0: Setup(tools=[{"name": tool}])})

    assert run("saw") != run("axe") == run("axe")


def test_the_sources_indexes_allow_for_a_compaction_made_here(agent):
    session = store(agent, "ab", setups={0: Setup("first")})
    compact(session)
    entries = [*turns("abcd"), {"summary": "#", "turns": 4, "kept": [1, 3]}, *turns("e")]
    store_all(agent, [Transcript("log", entries, {0: Setup("first"), 3: Setup("second")})])

    assert (held(session), held(session, visible)) == ("ab|cd#e", "#bde")
    assert [notes.get(session, "system", at) for at in (3, 4)] == ["first", "second"]


def test_a_title_follows_the_source_until_the_user_gives_one(agent):
    store(agent, "a", title="One")
    session = store(agent, "a", title="Two")
    assert session.title == "Two"
    sessions.rename(session, "Mine")
    assert store(agent, "ab", title="Three").title == "Mine"


def test_what_was_supplied_outlasts_growth_until_the_source_records_it(agent):
    session = store(agent, "a", setups={0: Setup(settings={"model": "m"})})
    supplied.fill(session, {"system": ("Mine", "pasted"), "settings.topP": (0.5, "pasted")})
    session = store(
        agent, "ab", setups={0: Setup(settings={"model": "m"}), 1: Setup(settings={"model": "n"})}
    )
    assert notes.setup_at(session) == Setup("Mine", None, {"model": "n", "topP": 0.5})

    session = store(agent, "abc", setups={0: Setup("Theirs")})
    assert notes.setup_at(session) == Setup("Theirs", None, {"topP": 0.5})
    assert notes.get(session, notes.SUPPLIED) == {"settings.topP": "pasted"}


def test_a_branch_shares_its_trunks_turns_but_not_a_later_compaction(agent):
    trunk = store(agent, "a")
    compact(trunk)
    entries = [*turns("ab"), {"summary": "#", "turns": 2, "kept": [1]}, *turns("cd")]
    branch = Transcript("side", turns("X"), parent="log", branch_at=4)
    _, made = store_all(agent, [branch, Transcript("log", entries, {0: Setup("Be kind")})])

    assert (held(made), held(made, visible)) == ("ab#cX", "#bcX")
    assert (made.parent, made.relation, made.parent_index) == (trunk, "branch", 5)
    assert Entry.objects.filter(kind="user").count() == 5


@pytest.mark.parametrize("files", [[[0, 1]], [[0], [1]], [[1], [0]]], ids=["together", "after", "before"])
def test_a_subagent_goes_under_its_call_whichever_file_comes_first(agent, files):
    both = [
        Transcript("log", turns("abc"), subagents={1: "sub"}),
        Transcript("sub", turns("z"), parent="log"),
    ]
    for file in files:
        store_all(agent, [both[which] for which in file])

    child = Session.objects.get(relation="subagent")
    assert (held(child), held(child.parent), child.parent_index) == ("z", "abc", 1)
    assert list(history_of(child.parent).entries())[1]["subagent"] == child.sid


def test_each_run_keeps_its_own_subagent(agent):
    for main, sub in (("ab", "y"), ("aX", "z")):
        parent = Transcript("opening:1", turns(main), subagents={1: "opening:1/s"})
        store_all(agent, [parent, Transcript("opening:1/s", turns(sub), parent="opening:1")])

    children = Session.objects.filter(relation="subagent").order_by("pk")
    assert [(held(child.parent), held(child)) for child in children] == [("ab", "y"), ("aX", "z")]


def test_a_source_that_is_refused_halfway_stores_nothing(agent):
    session = store(agent, "a")

    def stretches():
        yield Transcript("log", turns("ab"))
        yield Transcript("other", turns("x"))
        raise Refused("cut off")

    with pytest.raises(Refused):
        store_all(agent, stretches())
    assert [held(each) for each in Session.objects.all()] == [held(session)] == ["a"]


def interrupted(agent, words):
    def die(entries):
        raise KeyboardInterrupt

    with spooled([Transcript("log", turns(words))]) as source, pytest.raises(KeyboardInterrupt):
        list(imports.Storing(agent, source, die).run())
    return Session.objects.get()


def test_a_long_session_is_hidden_until_whole_and_goes_on_where_it_stopped(agent, short_batches):
    partial = interrupted(agent, "abcde")
    assert (held(partial), sessions.find(agent, partial.sid)) == ("ab", None)

    session = store(agent, "abcde")
    assert (held(session), sessions.find(agent, session.sid), Entry.objects.count()) == ("abcde", partial, 5)


def test_what_a_dead_import_left_is_swept_away(agent, short_batches):
    interrupted(agent, "abcde")
    imports.sweep()
    assert Session.objects.update(updated=0) == 1
    imports.sweep()
    assert (Session.objects.count(), Entry.objects.count()) == (0, 0)


def test_an_import_that_is_overtaken_writes_nothing_twice(agent, short_batches, monkeypatch):
    monkeypatch.setattr(imports, "_RETRY_S", 0)
    rivals = [lambda: store(agent, "abcdef")]
    with spooled([Transcript("log", turns("abcdefg"))]) as source:
        (stored,) = imports.Storing(agent, source, lambda _: rivals and rivals.pop()()).run()
    assert (held(stored.session), Entry.objects.count()) == ("abcdefg", 7)


def test_two_imports_of_a_second_run_make_it_once(agent, monkeypatch):
    store(agent, "ab", "opening:1")
    free_id = matching.free_id

    def after_a_rival(*args):
        monkeypatch.setattr(matching, "free_id", free_id)
        store(agent, "aX", "opening:1")
        return free_id(*args)

    monkeypatch.setattr(matching, "free_id", after_a_rival)
    store(agent, "aX", "opening:1")
    assert [held(session) for session in Session.objects.order_by("pk")] == ["ab", "aX"]


_names = itertools.count()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.one_of(st.text("xy", max_size=6), st.none()), min_size=1, max_size=6))
def test_a_session_is_its_latest_source_with_every_compaction(agent, short_batches, steps):
    fresh = agents.create("owner", f"a{next(_names)}", {})
    session, latest = store(fresh, "a"), "a"
    for step in steps:
        records = held(session).count("|")
        if step is None:
            compact(session)
            continue
        assert store(fresh, "a" + step) == session
        latest = latest if latest.startswith("a" + step) else "a" + step
        assert (held(session).replace("|", ""), held(session).count("|")) == (latest, records)
        assert session.turns == len(latest)
