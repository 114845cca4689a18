"""Which processes are alive, and so whose jobs and cycles may be taken over.

A process renews a row. One that shares this home folder also holds a lock on a file there, which the
system drops as it dies, so a restart need not wait for the old lease to run out.
"""

import atexit
import logging
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

from django.db import DatabaseError, connection

from agents import config
from agents.harness.world import now_ms
from agents.models.cycles import Process
from agents.store.events import PROCESS

LEASE_MS = 10_000
_RENEW_S = 2

logger = logging.getLogger(__name__)

_takes_cycles = False
_renewed = 0  # When this process last renewed.
_back = 0  # When it last did so after a break.


def enlist(*, takes_cycles: bool = False) -> None:
    """Call it, outside any transaction, before this process first puts its name on a job or a cycle."""
    global _takes_cycles
    _takes_cycles = _takes_cycles or takes_cycles
    _keep_renewing()


def living() -> dict[str, bool]:
    """By name, whether each living process takes cycles. The dead are struck off."""
    alive = {PROCESS: _takes_cycles}
    for process in Process.objects.exclude(name=PROCESS):
        if not (_has_lapsed(process) or _lock_is_free(process.name)):
            alive[process.name] = process.takes_cycles
        elif Process.objects.filter(name=process.name, renewed=process.renewed).delete()[0]:
            _lock_file(process.name).unlink(missing_ok=True)
    return alive


def _has_lapsed(process: Process) -> bool:
    """While the machine slept or the database was away, no one could renew, so that time does not count."""
    return not _is_after_break() and now_ms() - max(process.renewed, _back) >= LEASE_MS


def _is_after_break() -> bool:
    return bool(_renewed) and now_ms() - _renewed > LEASE_MS / 2


@cache
def _keep_renewing() -> IO[str]:
    """The cache holds the locked file open."""
    path = _lock_file(PROCESS)
    path.parent.mkdir(exist_ok=True)
    file = path.open("w")
    _lock(file)
    _renew()
    threading.Thread(target=_renew_forever, name="lease", daemon=True).start()
    atexit.register(_resign)
    return file


def _renew() -> None:
    global _renewed, _back
    row = Process(name=PROCESS, renewed=now_ms(), takes_cycles=_takes_cycles)
    Process.objects.bulk_create(
        [row], update_conflicts=True, update_fields=["renewed", "takes_cycles"], unique_fields=["name"]
    )
    _back = now_ms() if _is_after_break() else _back
    _renewed = now_ms()


def _renew_forever() -> None:
    # A thread of its own, so that neither a busy event loop nor a busy store lets the lease lapse.
    while True:
        time.sleep(_RENEW_S)
        try:
            _renew()
        except Exception as error:
            logger.warning("Could not renew this process's lease: %s", error)
        if connection.vendor != "sqlite":
            connection.close()


def _resign() -> None:
    # If this fails, the lock that is left behind says the same.
    with suppress(DatabaseError, RuntimeError, OSError):
        Process.objects.filter(name=PROCESS).delete()
        _lock_file(PROCESS).unlink()


def _lock_file(name: str) -> Path:
    return config.home() / "running" / name


def _lock_is_free(name: str) -> bool:
    try:
        with _lock_file(name).open() as file:
            return _lock(file)
    except OSError:
        return False  # It runs on another machine.


def _lock(file: IO[str]) -> bool:
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False
