import asyncio
import sys
from argparse import ArgumentParser
from typing import Any

from agents import jsontext
from agents.management.base import VenueCommand
from agents.runtime import execute, lifecycle
from agents.runtime.authority import OWNER
from agents.runtime.registry import by_tool_name


class Command(VenueCommand):
    help = "Run one operation as the owner and print its result."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("operation", help="v/ops/agent/list, agent/list or agent_list")
        parser.add_argument(
            "input", nargs="?", default="{}", help="JSON, or - to read it from standard input"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["operation"]
        tool = by_tool_name(name)
        path = tool.path if tool else name if name.startswith("v/") else f"v/ops/{name}"
        given = jsontext.parse(sys.stdin.buffer.read() if options["input"] == "-" else options["input"])
        asyncio.run(self._run(path, given))

    async def _run(self, path: str, given: Any) -> None:
        async with lifecycle.command():
            self.stdout.write(jsontext.harmless(jsontext.pretty(await execute.run(OWNER, path, given))))
            self.stdout.flush()
