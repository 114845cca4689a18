"""What a serving process does at its start and its end."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agents.models import Job
from agents.store import events
from agents.store.threads import db


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    await db(_fail_cut_jobs)
    relay = asyncio.create_task(events.relay())
    try:
        yield
    finally:
        relay.cancel()


def _fail_cut_jobs() -> None:
    error = "Venue stopped while this job ran, so its outcome is unknown. It was not run again."
    Job.objects.filter(status__in=Job.OPEN).update(status=Job.Status.FAILED, error=error)
