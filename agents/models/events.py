from django.db import models

from agents.harness.world import now_ms
from agents.models.fields import JsonText


class Event(models.Model):
    """News for other processes, kept for a few minutes. It holds ids, never what was said."""

    created = models.BigIntegerField(default=now_ms)
    process = models.TextField()
    topic = models.TextField()
    data = JsonText(null=True)
