"""The tables, one module per family. Times are Unix milliseconds."""

import importlib
import pkgutil

from agents.models.agents import Agent, User, WorkspaceItem
from agents.models.jobs import Job
from agents.models.sessions import Entry, Loan, Note, Session

__all__ = ["Agent", "Entry", "Job", "Loan", "Note", "Session", "User", "WorkspaceItem"]

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")
