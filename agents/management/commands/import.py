from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from agents import jsontext
from agents.management.base import VenueCommand
from agents.runtime.authority import OWNER
from agents.runtime.importing import import_file


class Command(VenueCommand):
    help = "Import transcripts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--agent")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        for path in options["paths"]:
            with path.open("rb") as stream:
                self.stdout.write(jsontext.dumps(import_file(OWNER, stream, path.name, options["agent"])))
