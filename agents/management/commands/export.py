import asyncio
import shutil
import sys
from argparse import ArgumentParser
from typing import Any

from agents.jsontext import harmless
from agents.management.base import VenueCommand
from agents.management.import_summary import counted, plain
from agents.runtime import exporting
from agents.runtime.authority import OWNER


class Command(VenueCommand):
    help = "Write a session to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent", metavar="AGENT")
        parser.add_argument("session", metavar="SESSION", help="its id")
        parser.add_argument(
            "--format", choices=exporting.FORMATS, default="venue", help="default %(default)s"
        )
        parser.add_argument(
            "--mask", action="store_true", help="replace keys, e-mail addresses and attachments"
        )
        parser.add_argument(
            "--hide", action="append", default=[], metavar="TEXT", help="mask this too; may be repeated"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        session = exporting.find(OWNER, options["agent"], options["session"])
        mask = exporting.mask_for(options["mask"], options["hide"])
        export = asyncio.run(exporting.export(OWNER, session, options["format"], mask))
        with export.file as file:
            if sys.stdout.isatty():
                sys.stdout.writelines(harmless(line.decode()) for line in file)
            else:
                shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()
        lines = [f"repaired: {repair['message']}" for repair in export.repairs]
        lines += [
            f"{r['placeholder']} replaced {r['was']} ({counted(r['count'], 'time')})" for r in export.replaced
        ]
        if mask and not export.replaced:
            lines.append("Nothing was found to mask.")
        for line in lines:
            print(plain(line), file=sys.stderr)
