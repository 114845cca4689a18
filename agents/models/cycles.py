from django.db import models

from agents.harness.world import now_ms
from agents.models.agents import Agent
from agents.models.fields import JsonText
from agents.models.sessions import Session


class Process(models.Model):
    """A running Venue. Its jobs and cycles are its own for as long as it renews this row."""

    name = models.TextField(primary_key=True)
    renewed = models.BigIntegerField()
    takes_cycles = models.BooleanField()  # It runs cycles that other processes leave to it.


class Briefing(models.Model):
    """The opening messages and the tools of a cycle's prompt, kept once for all cycles that share them."""

    session = models.ForeignKey(Session, models.CASCADE, db_index=False)
    digest = models.TextField()
    value = JsonText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "digest"], name="briefing_digest")]


class Cycle(models.Model):
    """While `end` is null, the lease on its agent. Afterwards, an entry of that agent's timeline."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="cycles")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="cycles")
    op = models.TextField()
    start = models.BigIntegerField(default=now_ms)
    end = models.BigIntegerField(null=True)
    process = models.TextField(null=True)  # Null while it waits for one.
    crashes = models.IntegerField(default=0)  # How many processes have died holding it.
    stop = models.TextField(null=True)  # Why it was told to stop.
    first = models.IntegerField(default=0)  # The index, in its session, of the first turn that it stored.
    failed = models.BooleanField(default=False)
    tokens = JsonText(null=True)
    briefing = models.ForeignKey(Briefing, models.SET_NULL, null=True)
    detail = JsonText(null=True)  # See agents.store.timeline.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["agent"], condition=models.Q(end=None), name="one_cycle_at_a_time"
            )
        ]


class Work(models.Model):
    """A chat, message or task that has been accepted and not yet settled."""

    class Kind(models.TextChoices):
        CHAT = "chat"
        MESSAGE = "message"
        TASK = "task"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="work")
    session = models.ForeignKey(Session, models.CASCADE, related_name="work")
    kind = models.TextField()
    jid = models.TextField(null=True, db_index=True)  # The job that waits for it. A message has none.
    caller = models.TextField()
    depth = models.IntegerField(default=0)  # How many agents deep its caller was.
    within = JsonText(default=list)  # The agents whose cycles wait for it.
    taken = models.BooleanField(default=False)  # By the agent's current cycle.
    cycles = models.IntegerField(default=0)  # How many have taken it. The first stores it as a turn.
    strict = models.BooleanField(default=False)
    schema = JsonText(null=True)
    resolution = JsonText(null=True)  # A task's accepted complete_task or fail_task.
    content = JsonText(null=True)
