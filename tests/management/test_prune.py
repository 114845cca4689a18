import io

import pytest
from django.core.management import call_command

from agents.harness.world import now_ms
from agents.models import Entry, Job, Session
from agents.models.cycles import Work
from agents.store import agents, forks, schema, sessions
from agents.store.history import history_of

LONG_AGO = now_ms() - 100 * 86_400_000


@pytest.fixture
def prune(agent, monkeypatch):
    monkeypatch.setattr(
        schema, "prepare", lambda: None
    )  # The test's database is ready, and in a transaction.

    def prune(*flags):
        call_command("prune", "--older-than", "90", *flags, stdout=(shown := io.StringIO()))
        return shown.getvalue()

    return prune


def session(agent, **fields):
    made = sessions.create(agent)
    sessions.append(made, [{"role": "user", "content": made.sid}])
    Session.objects.filter(pk=made.pk).update(**{"updated": LONG_AGO, **fields})
    return made


def job(agent, **fields):
    return Job.objects.create(
        user_id="owner", agent=agent, **{"status": "COMPLETE", "updated": LONG_AGO, **fields}
    )


def test_it_only_shows_until_told_to_delete(agent, prune):
    old = session(agent)
    job(agent, session=old)
    shown = prune("--list")
    assert f"owner/bob: 1 session(s), 1 turn(s)\n  {old.sid}  1 turn(s), 100 day(s) old\n" in shown
    assert "Would delete 1 session(s) and 1 job(s)" in shown
    assert (Session.objects.count(), Job.objects.count()) == (1, 1)
    assert "Deleted 1 session(s) and 1 job(s)" in prune("--delete")
    assert (Session.objects.count(), Job.objects.count(), Entry.objects.count()) == (0, 0, 0)


def test_it_spares_whatever_is_in_use(agent, prune):
    stepped, awaited, forked = session(agent), session(agent), session(agent)
    spared = [stepped, awaited, session(agent, busy=True), session(agent, updated=now_ms())]
    jobs = [job(agent, session=stepped, updated=now_ms()), job(agent, status="PENDING")]
    Work.objects.create(agent=agent, session=awaited, kind="message")
    fork = forks.fork(forked, forks.Changes(1))
    prune("--delete")
    assert (set(Session.objects.all()), set(Job.objects.all())) == ({*spared, fork}, set(jobs))
    assert [turn["content"] for turn in history_of(fork).entries()] == [forked.sid]


def test_it_can_be_held_to_one_agent(agent, prune):
    other = session(agents.create("owner", "other", {}))
    session(agent)
    prune("--agent", "bob", "--delete")
    assert list(Session.objects.all()) == [other]
    with pytest.raises(SystemExit, match="Agent nobody not found"):
        prune("--agent", "nobody", "--delete")
