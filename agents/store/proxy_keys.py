"""Proxy keys. Only their hashes are stored."""

import secrets
from typing import Any

from agents.models import Agent
from agents.models.proxy import ProxyKey
from agents.store.users import digest

PREFIX = "vpk_"


def create(agent: Agent, **fields: Any) -> tuple[str, ProxyKey]:
    key = PREFIX + secrets.token_urlsafe(24)
    return key, ProxyKey.objects.create(digest=digest(key), agent=agent, **fields)


def find(key: str) -> ProxyKey | None:
    usable = ProxyKey.objects.select_related("agent").exclude(agent__status=Agent.Status.TERMINATED)
    return next(iter(usable.filter(digest=digest(key))), None)


def agent_for(key: str) -> Agent | None:
    """The one agent that the key may submit to."""
    return found.agent if (found := find(key)) else None
