from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from agents import config
from agents.errors import Refused
from agents.management.base import VenueCommand
from agents.store import backups, faults


class Command(VenueCommand):
    help = "Write a consistent copy of the database to one file, even while serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--force", action="store_true", help="replace the file if it exists")

    def handle(self, *args: Any, **options: Any) -> None:
        target: Path = options["file"].resolve()
        if target.parent == config.home().resolve() and target.name.startswith("venue.sqlite3"):
            raise Refused(f"{target} is the database itself. Choose another file.")
        if target.exists() and not target.is_file():
            raise Refused(f"{target} is not a file. Give the backup a name, such as venue-backup.sqlite3.")
        if target.exists() and not options["force"]:
            raise Refused(f"{target} already exists. Choose another name, or add --force.")
        try:
            backups.back_up(target)
        except OSError as error:
            raise faults.explain(error) or Refused(f"Cannot write {target}: {error.strerror}") from None
        self.stdout.write(f"Wrote {target} ({target.stat().st_size / 2**20:.1f} MB)")
