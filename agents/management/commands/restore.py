from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from agents.management.base import VenueCommand
from agents.models import Agent, Session, User
from agents.store import backups


class Command(VenueCommand):
    help = "Fill an empty Venue from a backup. Either may be on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="what venue backup wrote")

    def handle(self, *args: Any, **options: Any) -> None:
        backups.restore(options["file"])
        self.stdout.write(f"Restored {contents()}.")


def contents() -> str:
    counts = {model._meta.model_name: model.objects.count() for model in (User, Agent, Session)}
    return ", ".join(f"{count:,} {name}{'s' * (count != 1)}" for name, count in counts.items())
