"""The queue that shares out, among servers and workers, the cycles that no process holds. It is DBOS.

Venue's own tables say what has to be done, and the queue only decides who does it: it carries cycle
ids, and a cycle that is delivered twice is adopted once. DBOS takes a second and much memory to load,
so a server launches it the first time that there is such a cycle.
"""

import asyncio
import os
import secrets
import threading
from collections.abc import Collection
from typing import Any

from agents import config
from agents.runtime import dispatch
from agents.store.events import PROCESS

_NAME = "cycles"
_POLL_S = 0.1

_lock = threading.Lock()
_workflow: Any = None  # Set while DBOS is running.


async def launch() -> None:
    await asyncio.to_thread(_launch, asyncio.get_running_loop())


async def offer(cycle_ids: list[int], living: Collection[str]) -> None:
    await launch()
    await asyncio.to_thread(_offer, cycle_ids, living)


async def close() -> None:
    await asyncio.to_thread(_close)


def _launch(loop: asyncio.AbstractEventLoop) -> None:
    global _workflow
    with _lock:
        if _workflow:
            return
        from dbos import DBOS
        from sqlalchemy import URL

        async def run_cycle(cycle_id: int) -> None:
            # DBOS keeps to an event loop of its own, since it would replace the threads of Venue's.
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(dispatch.adopt(cycle_id), loop))

        # DBOS takes a URL, in which a ? or % of the path would mean something else.
        embedded = str(URL.create("sqlite", database=str(config.home() / "queue.sqlite3")))
        url = os.environ.get("VENUE_DATABASE_URL", "").strip() or embedded
        try:
            DBOS(
                config={
                    "name": "venue",
                    "application_version": "1",
                    "executor_id": PROCESS,
                    "system_database_url": url,
                    "sys_db_pool_size": 5,
                    "max_executor_threads": 16,
                    "log_level": "ERROR",
                }
            )
            workflow = DBOS.workflow(name="run_cycle")(run_cycle)
            DBOS.launch()
            at_once = config.settings().limits.cycles_per_worker
            DBOS.register_queue(_NAME, worker_concurrency=at_once, polling_interval_sec=_POLL_S)
        except Exception:
            DBOS.destroy(destroy_registry=True)
            raise
        _workflow = workflow


def _offer(cycle_ids: list[int], living: Collection[str]) -> None:
    from dbos import DBOS, SetWorkflowID

    runs = DBOS.list_workflows(load_input=False, load_output=False)
    unfinished = [run for run in runs if run.status in ("ENQUEUED", "PENDING")]
    holders = {run.executor_id for run in unfinished if run.status == "PENDING"}
    DBOS.recover_workflows([name for name in holders if name and name not in living])
    offered = {int(run.workflow_id.partition("-")[0]) for run in unfinished}
    for cycle_id in sorted(set(cycle_ids) - offered):
        with SetWorkflowID(f"{cycle_id}-{secrets.token_hex(6)}"):
            DBOS.enqueue_workflow(_NAME, _workflow, cycle_id)
    DBOS.wake_queue(_NAME)
    if finished := {run.workflow_id for run in runs} - {run.workflow_id for run in unfinished}:
        DBOS.delete_workflows(list(finished))


def _close() -> None:
    global _workflow
    with _lock:
        if _workflow:
            from dbos import DBOS

            DBOS.destroy(destroy_registry=True)
            _workflow = None
