import asyncio
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from agents.analysis.checks import reports
from agents.analysis.checks.shape import SUFFIXES
from agents.errors import Refused
from agents.jsontext import harmless
from agents.management.base import VenueCommand
from agents.outbound import toolservers
from agents.proxy.checking import play
from agents.runtime.checks import scratch
from agents.runtime.checks.verifier import Verifier, find
from agents.runtime.spending import Spender


class Command(VenueCommand):
    help = "Run saved checks against your agent as it is now. Exits with 1 if one does not pass."
    opens_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("paths", nargs="*", type=Path, metavar="PATH", help=f"a check, or a folder of *{SUFFIXES[0]}")
        option("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
        option("--accept", action="store_true", help="rewrite each check's `expect` to what was found")
        option("--allow-commands", action="store_true", help="let checks run commands and tool servers")
        tool = "let this tool run for real; may be repeated, or be a pattern such as 'read_*'"
        option("--allow-tool", action="append", default=[], metavar="NAME", help=tool)
        limit = "the most model calls that all checks together may make (default: 200)"
        option("--max-calls", type=int, default=200, metavar="N", help=limit)

    def handle(self, *args: Any, **options: Any) -> None:
        roots, junit = options["paths"] or [Path()], options["junit"]
        if not (paths := find(roots)):
            where = harmless(", ".join(map(str, roots)))
            raise Refused(f"No checks were found in {where}. A check's name ends in {SUFFIXES[0]}.")
        spender = Spender(max(options["max_calls"], 0))
        verifier = Verifier(
            play, spender, self._say, options["allow_commands"], options["allow_tool"], options["accept"]
        )
        with tempfile.TemporaryDirectory() as folder:
            scratch.use(Path(folder))
            results = asyncio.run(self._verify(verifier, paths))
        self._say(f"\n{reports.tally(results)}")
        if any(result.status == "failed" for result in results) and not options["accept"]:
            self._say("If a difference is what you meant, run again with --accept.")
        if junit:
            try:
                junit.parent.mkdir(parents=True, exist_ok=True)
                junit.write_bytes(reports.as_junit(results))
            except OSError as error:
                raise Refused(f"--junit {junit} cannot be written: {error.strerror}") from None
        if not all(result.good for result in results):
            raise SystemExit(1)

    async def _verify(self, verifier: Verifier, paths: list[Path]) -> list[reports.Result]:
        results = []
        try:
            for path in paths:
                results.append(await verifier.verify(path))
                self._say("\n".join(reports.as_lines(results[-1])))
        finally:
            await toolservers.stop_all()
        return results

    def _say(self, text: str) -> None:
        encoding = sys.stdout.encoding or "utf-8"
        print(harmless(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)
