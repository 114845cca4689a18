from django.db import models

from agents.models.fields import JsonText


class Tally(models.Model):
    """The counts of one block of a log, so that a fork is counted without reading its turns."""

    id = models.BigIntegerField(primary_key=True)  # That of the block's first entry.
    kinds = models.TextField()  # A letter for each entry.
    failures = models.IntegerField()
    usage = JsonText()
