from django.db import models

from agents.harness.world import now_ms
from agents.models.agents import Agent
from agents.models.fields import JsonText
from agents.models.sessions import Session


class Origin(models.Model):
    """What an imported session took from its source, so that importing again adds only what is new."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True)
    # Hashes of the agent and a transcript's key.
    key = models.TextField(db_index=True)
    parent_key = models.TextField(null=True)
    family = models.TextField(default="")  # Tells apart files that share keys. Subagents inherit it.
    title = models.TextField(null=True)  # The source's, so that one the user gave is left alone.
    facts = models.TextField(default="")  # A hash of all that the source said besides its entries.
    links = JsonText(null=True)  # By a subagent's session id: the index of its result.
    spans = JsonText(default=list)  # The source's entries. The session's history may hold others too.
    size = models.IntegerField(default=0)  # How many of them are not shared with a parent.
    # A hash of each of those, and of any that an import has yet to write: rewriting this column with
    # every batch would take time that grows with the square of a log.
    marks = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(
                fields=["parent_key"], name="origin_parent", condition=models.Q(parent_key__isnull=False)
            )
        ]


class Delivery(models.Model):
    """Spans that were accepted and are not yet part of a session."""

    agent = models.ForeignKey(Agent, models.CASCADE, db_index=False)
    spans = models.BinaryField()


class Bundle(models.Model):
    """The spans of one conversation. A late one can change what the others mean, so all are kept."""

    agent = models.ForeignKey(Agent, models.CASCADE)
    updated = models.BigIntegerField(default=now_ms)
    keys = JsonText(null=True)  # Of the origins of the sessions that it gave.
    spans = models.BinaryField()


class BundleName(models.Model):
    """A hash of a trace id, a conversation id or an origin's key, by which a bundle is found."""

    name = models.TextField(primary_key=True)
    bundle = models.ForeignKey(Bundle, models.CASCADE)
