"""What every `venue` command shares."""

from typing import Any

from django.core.management.base import BaseCommand

from agents import config, jsontext
from agents.errors import Refused
from agents.store import faults, schema


class VenueCommand(BaseCommand):
    """Opens the home folder first, and shows a refusal as one line."""

    opens_home = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            with faults.explained():
                config.settings()
                if self.opens_home:
                    schema.prepare()
                return super().execute(*args, **options)
        except Refused as refusal:
            raise SystemExit(jsontext.harmless(f"venue: {refusal}")) from None
