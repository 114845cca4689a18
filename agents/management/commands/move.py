from typing import Any

from django.db import connection

from agents import config
from agents.errors import Refused
from agents.management.base import VenueCommand
from agents.management.commands.restore import contents
from agents.store import backups, files


class Command(VenueCommand):
    help = "Move this Venue from SQLite to the empty PostgreSQL database in VENUE_DATABASE_URL."

    def handle(self, *args: Any, **options: Any) -> None:
        source = config.home() / "venue.sqlite3"
        if connection.vendor != "postgresql":
            raise Refused("Set VENUE_DATABASE_URL to the PostgreSQL database to move to")
        if not source.is_file():
            raise Refused(f"There is no SQLite database to move at {source}. Check VENUE_HOME.")
        if files.in_use(source):
            raise Refused(
                "Venue is still running on the SQLite database. Stop it, or its later work is left behind."
            )
        backups.restore(source)
        self.stdout.write(f"Moved {contents()}. Keep VENUE_DATABASE_URL set from now on.")
        self.stdout.write(f"{source} is no longer used. Delete it once you are satisfied.")
