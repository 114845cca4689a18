"""Making, finding and changing agents."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import IntegrityError, transaction

from agents.errors import NotFound, Refused
from agents.harness.config import merge, read_config
from agents.harness.flavours import RECORDED
from agents.models import Agent
from agents.store import bulk

_NAME = r"(?!\.\.?$)[^/:\x00-\x1f\x7f\ud800-\udfff]{1,128}"
_REFERENCE = re.compile(rf"(?:did:(?P<method>\w+):(?P<owner>[\w.:%-]+)/g/|/?g/)?(?P<name>{_NAME})")


def read_reference(reference: str, own: str, field: str = "agentId") -> tuple[str, str]:
    """The owner and the name. A reference that names no owner means `own`."""
    match = _REFERENCE.fullmatch(reference)
    if not match or not match["name"].strip():
        forms = "NAME, g/NAME, /g/NAME or OWNER_DID/g/NAME, where NAME has 1 to 128 characters and no / or :"
        raise Refused(f"{field} must be {forms}", field=field)
    if match["method"] not in (None, "venue"):
        raise NotFound(f"Agent {reference} not found: its owner is not a user of this venue", field=field)
    return match["owner"] or own, match["name"]


def find(owner: str, name: str) -> Agent | None:
    return next(iter(bulk.select(Agent, "owner_id = %s AND name = %s", owner, name)), None)


def create(owner: str, name: str, config: dict[str, Any], state: Any = None) -> Agent:
    read_config(config)
    try:
        with transaction.atomic():
            return Agent.objects.create(owner_id=owner, name=name, config=config, state=state)
    except IntegrityError:
        raise Refused(f"Agent {name} already exists", field="agentId") from None


def find_or_make_recorded(owner: str, name: str) -> Agent:
    """The agent of that name, whatever it is, or else a new one that holds recordings."""
    if agent := find(owner, name):
        return agent
    with suppress(Refused):  # Another process made it first.
        return create(owner, name, {"operation": RECORDED.path})
    return Agent.objects.get(owner=owner, name=name)


@contextmanager
def locked(agent: Agent) -> Iterator[None]:
    """A transaction in which `agent` is current and no one else changes it."""
    with transaction.atomic():
        if not bulk.lock(agent):
            raise NotFound(f"Agent {agent.name} not found")
        vars(agent).pop("settings", None)
        yield


def update(
    agent: Agent, config: dict[str, Any] | None, state: dict[str, Any] | None, replace: bool = False
) -> None:
    with locked(agent):
        agent.config = config if replace and config is not None else merge(agent.config, config or {})
        read_config(agent.config)
        if state is not None:
            agent.state = merge(agent.state or {}, state)
        agent.save(update_fields=["config", "state"])


def set_status(agent: Agent, status: str, error: str | None = None, suspension: Any = None) -> None:
    """Call within `locked`."""
    agent.status, agent.error, agent.suspension = status, error, suspension
    bulk.update([agent], ["status", "error", "suspension"])
