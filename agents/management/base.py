"""What every `venue` command shares."""

import sys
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


def allow_many_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
