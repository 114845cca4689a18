"""What has lain untouched since a given time, and deleting it."""

from contextlib import suppress
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.errors import NotFound
from agents.models import Agent, Job, Session
from agents.models.cycles import Work
from agents.store import agents, erasure, sessions

_BATCH = 500


@dataclass(frozen=True)
class Stale:
    before: int
    agent: Agent | None = None  # None means every user's agents.

    def sessions(self) -> QuerySet[Session]:
        """A step or a query writes nothing to its session, yet shows that someone still uses it."""
        used = Job.objects.filter(
            Q(updated__gte=self.before) | Q(status__in=Job.OPEN), session=OuterRef("pk")
        )
        awaited = Work.objects.filter(session=OuterRef("pk"))
        idle = Session.objects.filter(updated__lt=self.before, busy=False, hidden=False)
        return idle.filter(self._whose, ~Exists(used), ~Exists(awaited))

    def jobs(self) -> QuerySet[Job]:
        return Job.objects.filter(self._whose, updated__lt=self.before).exclude(status__in=Job.OPEN)

    def delete(self) -> tuple[int, int]:
        """Returns how many sessions and jobs went. Transactions are short, so that a server can go on."""
        gone_sessions = gone_jobs = 0
        for pk in list(self.sessions().values_list("pk", flat=True)):
            with suppress(NotFound, Session.DoesNotExist):
                gone_sessions += self._delete_session(Session.objects.select_related("agent").get(pk=pk))
        while batch := list(self.jobs().values_list("pk", flat=True)[:_BATCH]):
            Job.objects.filter(pk__in=batch).only("pk").delete()
            gone_jobs += len(batch)
        erasure.scrub()
        return gone_sessions, gone_jobs

    def _delete_session(self, session: Session) -> bool:
        with agents.locked(session.agent), sessions.locked(session):
            if still_stale := self.sessions().filter(pk=session.pk).exists():
                erasure.delete_session(session)
        return still_stale

    @property
    def _whose(self) -> Q:
        return Q(agent=self.agent) if self.agent else Q()
