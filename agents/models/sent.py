from django.db import models

from agents.models.fields import JsonText


class Sent(models.Model):
    """A request body, as its difference from the row before it in the same log: see agents.store.sent."""

    id = models.BigAutoField(primary_key=True)
    log = models.BigIntegerField(db_index=True)  # The session that sent it, which a fork may outlive.
    index = models.IntegerField()
    reply = models.BigIntegerField(null=True)  # The entry that answered it, if any did.
    format = models.TextField()
    turns = JsonText()  # Spans of the entries that `added` was compressed against.
    pieces = JsonText()
    added = models.BinaryField()
