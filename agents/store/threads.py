"""The bridge from async code to the store."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import ParamSpec, TypeVar

from django.db import connection

from agents.store import faults

P = ParamSpec("P")
T = TypeVar("T")

# A fixed pool, where sync_to_async would start a thread and open a connection for every request. It
# also means that a request which waits on a model or a breakpoint holds no connection.
_pool = ThreadPoolExecutor(max_workers=8, thread_name_prefix="store")


async def db(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    def call() -> T:
        try:
            with faults.explained():
                return function(*args, **kwargs)
        except StopIteration as error:  # No future can carry it, so the caller would wait for ever.
            raise RuntimeError("The store ran out of rows") from error
        finally:
            if connection.vendor != "sqlite":
                connection.close()  # Back to psycopg's pool.

    return await asyncio.get_running_loop().run_in_executor(_pool, call)


async def db_when_back(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """For a write that has just failed: try each second, until the disk has room or the database is back."""
    while True:
        await asyncio.sleep(1)
        with suppress(faults.Unavailable):
            return await db(function, *args, **kwargs)
