import asyncio
from typing import Any

from agents import demo
from agents.management.commands import serve


class Command(serve.Command):
    help = "Add the demo agents if they are missing, then serve."

    def handle(self, *args: Any, **options: Any) -> None:
        asyncio.run(demo.add_missing())
        super().handle(*args, **options)
