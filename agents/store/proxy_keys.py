"""Proxy keys. Only their hashes are stored."""

import re
import secrets
from typing import Any

from django.db import connection, transaction
from django.db.models import F

from agents import jsontext
from agents.harness.world import now_ms
from agents.models import Agent
from agents.models.proxy import ProxyKey
from agents.store import events
from agents.store.users import digest

PREFIX = "vpk_"

# Every call waits for this, and the ORM takes far longer to write it than the database to run it.
_FIND = """
    SELECT k.id, k.run, k.upstreams, k.replay, a.id, a.owner_id, a.name, b.agent_id
    FROM agents_proxykey k JOIN agents_agent a ON a.id = k.agent_id
    LEFT JOIN agents_breakpoint b ON b.agent_id = a.id
    WHERE k.digest = %s AND a.status != %s
"""


def create(agent: Agent, **fields: Any) -> tuple[str, ProxyKey]:
    key = PREFIX + secrets.token_urlsafe(24)
    return key, ProxyKey.objects.create(digest=digest(key), agent=agent, **fields)


def hidden_in(output: Any) -> Any:
    """For a job's record. A key is shown once, to whoever waits for it."""
    text, found = re.subn(rf"{PREFIX}[\w-]{{32}}", "[hidden]", jsontext.dumps(output))
    return jsontext.loads(text) if found else output


def find(key: str) -> tuple[ProxyKey, bool] | None:
    """The key with its agent, and whether that has a breakpoint."""
    with connection.cursor() as cursor:
        cursor.execute(_FIND, [digest(key), Agent.Status.TERMINATED.value])
        row = cursor.fetchone()
    if row is None:
        return None
    key_id, run, upstreams, replay, agent_id, owner, name, stopping = row
    agent = Agent.from_db(connection.alias, ["id", "owner_id", "name"], [agent_id, owner, name])
    upstreams, replay = (text and jsontext.loads(text) for text in (upstreams, replay))
    return ProxyKey(key_id, agent=agent, run=run, upstreams=upstreams, replay=replay), stopping is not None


def agent_for(key: str) -> Agent | None:
    """The one agent that the key may submit to."""
    return (
        Agent.objects.filter(proxy_keys__digest=digest(key)).exclude(status=Agent.Status.TERMINATED).first()
    )


def note_unrecorded(key: ProxyKey, problem: str) -> None:
    with transaction.atomic():
        row = ProxyKey.objects.filter(pk=key.pk)
        row.update(unrecorded=F("unrecorded") + 1, problem=problem[:500], problem_time=now_ms())
        events.publish(owner_topic(key.agent.owner_id))


def owner_topic(owner: str) -> str:
    """Fires when one of that user's calls is held, released or not recorded."""
    return f"proxy/{owner}"


def end_run(key: ProxyKey) -> None:
    ProxyKey.objects.filter(pk=key.pk).update(digest=None, upstreams=None, replay=None)
