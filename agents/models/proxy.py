from django.db import models

from agents.harness.world import now_ms
from agents.models.agents import Agent


class ProxyKey(models.Model):
    """What a proxy URL holds. It lets a program submit to one agent, and read nothing."""

    digest = models.TextField(unique=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="proxy_keys")
    created = models.BigIntegerField(default=now_ms)
