import sys
from argparse import ArgumentParser
from typing import Any

from agents.management.base import VenueCommand
from agents.runtime.authority import OWNER
from agents.runtime.exporting import export


class Command(VenueCommand):
    help = "Write a session to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent")
        parser.add_argument("session")

    def handle(self, *args: Any, **options: Any) -> None:
        sys.stdout.buffer.write(export(OWNER, options["agent"], options["session"]))
