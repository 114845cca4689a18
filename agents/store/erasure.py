"""Deleting a session erases everything that it said, except turns that its forks still use."""

import sqlite3
from contextlib import closing

from django.db import connection, transaction
from django.dispatch import Signal

from agents.models import Agent, Entry, Job, Loan, Session
from agents.store import conversations, files, jobs, sessions, tally
from agents.store.history import LOG_SIZE, History

# Sent inside the transaction, with the session as sender, while the rows still exist.
erasing = Signal()  # entries: the History of those about to go
scrubbing = Signal()  # After one deletion or many, for work that is too slow to do for each.

SESSION_DELETED = "Session deleted"


def delete_session(session: Session, sparing_job: str | None = None) -> None:
    """`sparing_job` is the job that does the deleting."""
    with sessions.locked(session):
        for found in (Job.objects.filter(session=session), Job.objects.filter(quotes=session)):
            jobs.erase(found.exclude(jid=sparing_job or ""), SESSION_DELETED)
        logs = {session.pk, *session.loans.values_list("log", flat=True)}
        session.loans.all().delete()
        owned = set(Session.objects.filter(pk__in=logs).exclude(pk=session.pk).values_list("pk", flat=True))
        unused = History.of(span for log in sorted(logs - owned) for span in _unlent(log))
        erasing.send(session, entries=unused)
        for first, end in unused.spans:
            Entry.objects.filter(id__gte=first, id__lt=end).delete()
            tally.forget(first, end)
        Session.objects.filter(pk=session.pk).delete()
    conversations.forget(session)


def remove_agent(agent: Agent, sparing_job: str | None = None) -> None:
    """Call it on a terminated agent. Each session goes in its own transaction, to keep them short."""
    while session := Session.objects.filter(agent=agent).first():
        delete_session(session, sparing_job)
    with transaction.atomic():
        jobs.erase(Job.objects.filter(agent=agent).exclude(jid=sparing_job or ""), "Agent deleted")
        Agent.objects.filter(pk=agent.pk).delete()
    scrub()


def scrub() -> None:
    """Call it after deleting. SQLite's log holds the old pages, words and all, until it is emptied."""
    scrubbing.send(None)
    if connection.vendor == "sqlite":
        # Only a short wait: a long reader, such as a backup, would hold up every writer meanwhile.
        with closing(sqlite3.connect(files.live(), timeout=0.2)) as log:
            log.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _unlent(log: int) -> list[tuple[int, int]]:
    """The ranges of a log, up to its last entry, that no loan covers."""
    start = log * LOG_SIZE
    stored = Entry.objects.filter(id__gte=start, id__lt=start + LOG_SIZE).order_by("-id")
    last = stored.values_list("id", flat=True).first()
    gaps = []
    for first, end in Loan.objects.filter(log=log).order_by("first").values_list("first", "end"):
        gaps.append((start, first))
        start = max(start, end)
    return [span for span in (*gaps, (start, (last or 0) + 1)) if span[0] < span[1]]
