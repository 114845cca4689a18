"""Proxy keys. Only their hashes are stored."""

import secrets
from typing import Any

from django.db import transaction
from django.db.models import F

from agents.models import Agent
from agents.models.proxy import ProxyKey
from agents.store import events
from agents.store.users import digest

PREFIX = "vpk_"


def create(agent: Agent, **fields: Any) -> tuple[str, ProxyKey]:
    key = PREFIX + secrets.token_urlsafe(24)
    return key, ProxyKey.objects.create(digest=digest(key), agent=agent, **fields)


def find(key: str) -> ProxyKey | None:
    usable = ProxyKey.objects.select_related("agent__breakpoint").exclude(
        agent__status=Agent.Status.TERMINATED
    )
    return next(iter(usable.filter(digest=digest(key))), None)


def agent_for(key: str) -> Agent | None:
    """The one agent that the key may submit to."""
    return found.agent if (found := find(key)) else None


def note_unrecorded(key: ProxyKey, problem: str) -> None:
    with transaction.atomic():
        row = ProxyKey.objects.filter(pk=key.pk)
        row.update(unrecorded=F("unrecorded") + 1, problem=problem[:500])
        events.publish(owner_topic(key.agent.owner_id))


def owner_topic(owner: str) -> str:
    """Fires when one of that user's calls is held, released or not recorded."""
    return f"proxy/{owner}"


def end_run(key: ProxyKey) -> None:
    ProxyKey.objects.filter(pk=key.pk).update(digest=None, upstreams=None, replay=None)
