from django.db import models

from agents.harness.world import now_ms
from agents.models.agents import Agent
from agents.models.fields import JsonText, Label, new_id
from agents.models.sessions import Session


class ProxyKey(models.Model):
    """What a proxy URL holds. It lets a program submit to one agent, and read nothing."""

    digest = models.TextField(unique=True, null=True)  # Null once its run has ended.
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="proxy_keys")
    created = models.BigIntegerField(default=now_ms)
    # Only `venue record` sets these three, straight in the store.
    run = models.TextField(null=True)
    upstreams = JsonText(null=True)  # Base URLs, by the route that leads to each.
    replay = JsonText(null=True)  # See agents.runtime.recording.replay.
    calls = models.IntegerField(default=0)  # Since a breakpoint on the nth call was set.
    unrecorded = models.IntegerField(default=0)
    problem = Label(null=True)  # Why the last of those was not recorded.
    problem_time = models.BigIntegerField(default=0)


class Track(models.Model):
    """A recorded session as its program holds it, which is how its next request finds it."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="track")
    key = models.ForeignKey(ProxyKey, models.CASCADE, related_name="tracks")
    name = Label(null=True)  # From the header that names a session.
    # Hashes of all its turns, its first and its last reply, each with the agent and the name.
    whole = models.BigIntegerField(db_index=True)
    first = models.BigIntegerField(db_index=True)
    last = models.BigIntegerField(db_index=True)
    setup = models.BigIntegerField(null=True)  # A hash of the system prompt, tools and settings.
    failure = JsonText(null=True)  # The entry and the request of a failed call, which a retry replaces.
    spans = JsonText(default=list)  # The entry behind each mark.
    marks = models.BinaryField(default=b"")


class ResponseId(models.Model):
    """A response that a later request may name in place of the turns up to it."""

    id = models.BigIntegerField(primary_key=True)  # A hash of the agent and the provider's id.
    session = models.ForeignKey(Session, models.CASCADE)
    spans = JsonText()


class Breakpoint(models.Model):
    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="breakpoint")
    on = models.TextField()
    when = JsonText(default=dict)


class Held(models.Model):
    """A model call that waits for a person."""

    id = models.TextField(primary_key=True, default=new_id)
    key = models.ForeignKey(ProxyKey, models.CASCADE, related_name="held")
    session = models.ForeignKey(Session, models.CASCADE, related_name="held")
    on = models.TextField()  # "request" or "response"
    reason = models.TextField()  # "breakpoint", or why a replay stopped.
    created = models.BigIntegerField(default=now_ms)
    expires = models.BigIntegerField()  # Whoever waits on it keeps putting this off.
    digest = models.BigIntegerField()  # Of the request, by which its retries join it.
    sent = models.BigIntegerField()  # The request's id in agents.store.sent.
    clients = models.IntegerField(default=1)  # Waiting now.
    retries = models.IntegerField(default=0)
    released = models.BooleanField(default=False)
    detail = JsonText(default=dict)  # What there is to show: `assistant`, `error`, `diff`, `tools`.
    outcome = JsonText(null=True)  # What it was released with.
    response = JsonText(null=True)  # The answer that it holds back, for a retry in any process.
