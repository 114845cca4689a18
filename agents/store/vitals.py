"""What an operator watches, read from the database so that it covers every process."""

import shutil

from django.db import connection
from django.db.models import Count

from agents import config
from agents.harness.world import now_ms
from agents.models import Agent, Job, Session
from agents.models.cycles import Cycle, Process, Work
from agents.store import files, leases
from agents.store.faults import DiskFull

_LEAST_FREE_MB = 16


def check() -> None:
    """Raises Unavailable unless the database answers and, as far as can be seen, has room."""
    Agent.objects.exists()
    if connection.vendor == "sqlite" and free_bytes() < _LEAST_FREE_MB * 2**20:
        raise DiskFull(f"The disk has less than {_LEAST_FREE_MB} MB free")


def free_bytes() -> int:
    return shutil.disk_usage(config.home()).free


def database_bytes() -> int:
    if connection.vendor == "sqlite":
        return files.live().stat().st_size
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        return int(cursor.fetchone()[0])


def agents_by_status() -> dict[str, int]:
    counted = Agent.objects.values_list("status").annotate(Count("pk"))
    return dict.fromkeys(Agent.Status.values, 0) | dict(counted)


def gauges() -> dict[str, tuple[str, int]]:
    """By name, each one's meaning and value."""
    cycles = Cycle.objects.filter(end=None)
    alive = Process.objects.filter(renewed__gt=now_ms() - leases.LEASE_MS, takes_cycles=True)
    return {
        "sessions": ("Stored sessions.", Session.objects.count()),
        "jobs_running": (
            "Jobs that a process is running.",
            Job.objects.filter(process__isnull=False).count(),
        ),
        "cycles_running": ("Live cycles that a process holds.", cycles.exclude(process=None).count()),
        "cycles_waiting": ("Live cycles that wait for a process.", cycles.filter(process=None).count()),
        "work_queued": ("Chats, messages and tasks not yet taken.", Work.objects.filter(taken=False).count()),
        "processes": ("Living servers and workers.", alive.count()),
        "database_bytes": ("The size of the database.", database_bytes()),
        "disk_free_bytes": ("Free space in this process's home folder.", free_bytes()),
    }
