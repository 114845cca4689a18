from django.db import models

from agents.harness.turns import Tokens, sum_tokens
from agents.harness.world import now_ms
from agents.models.agents import Agent
from agents.models.fields import JsonText, Label, new_id


class Session(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="sessions", db_index=False)
    sid = models.TextField(default=new_id)  # The public `sessionId`.
    title = Label(null=True)
    created = models.BigIntegerField(default=now_ms)
    updated = models.BigIntegerField(default=now_ms)
    busy = models.BooleanField(default=False)  # A live cycle is working on it.
    hidden = models.BooleanField(default=False)  # An import is still writing it.

    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    relation = models.TextField(null=True)  # To its parent: "fork", "branch" or "subagent".
    parent_index = models.IntegerField(null=True)  # Where in the parent it began.
    program = Label(null=True)  # What recorded it.

    spans = JsonText(default=list)  # Its history: see agents.store.history.
    written = models.IntegerField(default=0)  # Entries in its own log.

    # Derived from the history by agents.store.tally, so that no list has to read turns.
    size = models.IntegerField(default=0)
    records = JsonText(default=list)  # Indexes of the compaction records.
    failures = models.IntegerField(default=0)
    readable = models.IntegerField(default=0)  # The reader's `turnCount`.
    unanswered = models.IntegerField(default=0)  # User turns since the last answer.
    opening = Label(null=True)  # The start of the first user message.
    usage = JsonText(default=dict)  # Tokens by model, with "" for an unnamed one.
    total_tokens = models.BigIntegerField(default=0)  # Of `tokens`, to sort by.
    side_usage = JsonText(default=dict)  # As `usage`, for replies that left no turn, such as a subgoal's.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "sid"], name="session_id")]
        indexes = [
            models.Index(fields=["agent", "updated"], name="session_recent"),
            models.Index(fields=["updated"], name="session_updated"),
        ]

    @property
    def name(self) -> str | None:
        name: str | None = self.title or self.opening
        return name

    @property
    def turns(self) -> int:
        return self.size - len(self.records)

    @property
    def context_start(self) -> int:
        return int(self.records[-1]) if self.records else 0

    @property
    def tokens(self) -> Tokens | None:
        return sum_tokens([*self.usage.values(), *self.side_usage.values()])


class Entry(models.Model):
    """A turn or a compaction record. It is written once, and forks share it."""

    id = models.BigAutoField(primary_key=True)  # Always given: see agents.store.history.
    # "user", "answer" (a reply that is only text), "assistant" (any other), "tool", "system" or "record".
    kind = models.TextField()
    failed = models.BooleanField()
    size = models.IntegerField()  # Of `body`, in bytes.
    usage = JsonText(null=True)  # [model, tokens]
    calls = models.TextField(null=True)  # A short hash of each call's name and arguments.
    # The long columns come last, so that SQLite reads the others without walking past them.
    brief = models.TextField(null=True)  # A clipped copy of a large body, for pages.
    body = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(failed=True), name="entry_failed")]


class Loan(models.Model):
    """Entries of another session's log that this one uses, and that must outlive that session."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="loans")
    log = models.BigIntegerField(db_index=True)
    first = models.BigIntegerField()
    end = models.BigIntegerField()


class Note(models.Model):
    """Something known about a session from an index onward that is not a turn, such as its system prompt."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="notes", db_index=False)
    key = models.TextField()
    index = models.IntegerField(default=0)
    value = JsonText(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "key", "index"], name="note_position")]
