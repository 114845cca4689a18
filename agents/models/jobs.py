from django.db import models
from django.db.models import Q

from agents.harness.world import now_ms
from agents.models.agents import Agent, User
from agents.models.fields import JsonText, Label, new_id
from agents.models.sessions import Session


class Job(models.Model):
    class Status(models.TextChoices):
        PENDING = "PENDING"
        STARTED = "STARTED"
        COMPLETE = "COMPLETE"
        FAILED = "FAILED"
        CANCELLED = "CANCELLED"

    OPEN = (Status.PENDING.value, Status.STARTED.value)

    jid = models.TextField(default=new_id, unique=True)  # The public id.
    user = models.ForeignKey(User, models.CASCADE)
    caller = models.TextField()  # The DID of that user, or of one of their agents.
    op = models.TextField()
    status = models.TextField(default=Status.STARTED.value)
    created = models.BigIntegerField(default=now_ms)
    updated = models.BigIntegerField(default=now_ms)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="jobs")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="jobs")
    # Other sessions whose text it holds, such as a search's hits. Deleting any of them erases it too.
    quotes = models.ManyToManyField(Session, related_name="quoting_jobs")
    error = Label(null=True)
    error_code = models.TextField(null=True)
    error_status = models.IntegerField(null=True)
    key = models.TextField(null=True)  # The caller's Idempotency-Key.
    process = models.TextField(null=True)  # Which one is running it. Null for work that waits for a cycle.
    tokens = JsonText(null=True)
    input = JsonText(null=True)
    output = JsonText(null=True)  # Without the prompt that it may hold.
    prompt = JsonText(null=True)  # That prompt, with a reference in place of its history.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "key"], condition=Q(key__isnull=False), name="job_key")
        ]
        indexes = [models.Index(fields=["process"], condition=Q(process__isnull=False), name="job_process")]
