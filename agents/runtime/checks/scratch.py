"""A throwaway database for the tools of checks, so that no check can reach the user's own data."""

from pathlib import Path
from typing import Any

from django.db import connections
from django.db.utils import ConnectionHandler

from agents.models import User, WorkspaceItem
from agents.models.agents import OPERATOR
from agents.store import agents, schema, workspace


def use(folder: Path) -> None:
    """Call it before any store thread has run. The file is made only if `stock` is called."""
    options = {"transaction_mode": "IMMEDIATE", "init_command": "PRAGMA synchronous=OFF"}
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "scratch.sqlite3",
        "OPTIONS": options,
    }
    connections.settings["default"] = ConnectionHandler({"default": database}).settings["default"]


def stock(values: dict[str, Any], agent_references: list[str]) -> None:
    """Leave just these values in the workspace, and make empty agents for the tools that name them."""
    if not schema.applied_migrations():
        schema.migrate()
        User.objects.create(name=OPERATOR)
    WorkspaceItem.objects.all().delete()
    for path, value in values.items():
        workspace.write(OPERATOR, path, value)
    for _, name in (agents.read_reference(reference, OPERATOR) for reference in agent_references):
        if not agents.find(OPERATOR, name):
            agents.create(OPERATOR, name, {})
