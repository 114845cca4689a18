import asyncio
import signal
import sys
from typing import Any

from agents.management.base import VenueCommand
from agents.management.connections import allow_many_connections
from agents.runtime import lifecycle, queue


class Command(VenueCommand):
    help = "Run live cycles from the queue of a database that servers share."

    def handle(self, *args: Any, **options: Any) -> None:
        allow_many_connections()
        try:
            asyncio.run(self._work())
        except (KeyboardInterrupt, asyncio.CancelledError):
            self.stdout.write("Stopped.")

    async def _work(self) -> None:
        if sys.platform != "win32" and (task := asyncio.current_task()):
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        async with lifecycle.serving():
            await queue.launch()
            self.stdout.write("The worker is running.")
            self.stdout.flush()
            await asyncio.Event().wait()
