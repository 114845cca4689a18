from functools import cached_property

from django.db import models

from agents.harness.config import AgentConfig, read_config
from agents.harness.identity import Identity
from agents.harness.world import now_ms
from agents.models.fields import JsonText, Label

OPERATOR = "owner"  # The first user's name.


def user_did(name: str) -> str:
    return f"did:venue:{name}"


class User(models.Model):
    name = models.TextField(primary_key=True)
    # Null once revoked, and for the operator, whose token is in the environment or the home folder.
    token_hash = models.TextField(null=True, unique=True)
    created = models.BigIntegerField(default=now_ms)


class Agent(models.Model):
    class Status(models.TextChoices):
        SLEEPING = "SLEEPING"
        RUNNING = "RUNNING"
        SUSPENDED = "SUSPENDED"
        TERMINATED = "TERMINATED"

    owner = models.ForeignKey(User, models.CASCADE, db_index=False)
    name = models.TextField()
    status = models.TextField(default=Status.SLEEPING.value)
    config = JsonText(default=dict)
    state = JsonText(null=True)
    error = Label(null=True)
    suspension = JsonText(null=True)
    created = models.BigIntegerField(default=now_ms)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="agent_name")]

    @cached_property
    def settings(self) -> AgentConfig:
        return read_config(self.config)

    @property
    def address(self) -> str:
        return f"{user_did(self.owner_id)}/g/{self.name}"

    @property
    def identity(self) -> Identity:
        owner = user_did(self.owner_id)
        return Identity(f"{owner}:g:{self.name}", owner, user_did(OPERATOR))


class WorkspaceItem(models.Model):
    """One top-level key of an owner's workspace, with everything beneath it."""

    owner = models.ForeignKey(User, models.CASCADE, db_index=False)
    key = models.TextField()
    value = JsonText(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "key"], name="workspace_key")]
