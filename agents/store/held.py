"""Breakpoints, and the calls that wait for a person. Any process may hold, list or release one."""

from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from agents.harness.world import now_ms
from agents.models import Agent
from agents.models.proxy import Breakpoint, Held, ProxyKey
from agents.store import agents, events
from agents.store.proxy_keys import owner_topic

BREAKPOINT = "breakpoint"
# How long a call stays held with no client waiting. The SDKs try again within eight seconds.
GRACE_MS = 10_000


def topic(held_id: str) -> str:
    return f"held/{held_id}"


def breakpoint_of(agent: Agent) -> Breakpoint | None:
    return Breakpoint.objects.filter(agent=agent).first()


def set_breakpoint(agent: Agent, on: str, when: dict[str, Any]) -> None:
    with agents.locked(agent):
        Breakpoint(agent=agent, on=on, when=when).save()
        agent.proxy_keys.exclude(calls=0).update(calls=0)
        events.publish(owner_topic(agent.owner_id))


def clear_breakpoint(agent: Agent) -> int:
    """Returns how many calls that let go. A replay's stops are not its to release."""
    with agents.locked(agent):
        Breakpoint.objects.filter(agent=agent).delete()
        events.publish(owner_topic(agent.owner_id))
        return sum(release(call, {}) for call in waiting().filter(key__agent=agent, reason=BREAKPOINT))


def count_call(key: ProxyKey) -> int:
    row = ProxyKey.objects.filter(pk=key.pk)
    row.update(calls=F("calls") + 1)
    return row.values_list("calls", flat=True).get()


def waiting() -> QuerySet[Held]:
    """The oldest first."""
    live = Held.objects.filter(released=False, expires__gt=now_ms())
    return live.select_related("key__agent", "session").defer("response").order_by("created", "id")


def put(key: ProxyKey, **fields: Any) -> Held:
    Held.objects.filter(expires__lt=now_ms() - GRACE_MS).delete()  # Left by a process that was killed.
    held = Held.objects.create(key=key, expires=now_ms() + GRACE_MS, **fields)
    events.publish(owner_topic(key.agent.owner_id))
    return held


def join(key: ProxyKey, digest: int, *, attended: bool) -> Held | None:
    """The held call that this request tries again, also one that was released while no client waited.

    With `attended`, also one whose client still waits. Otherwise that is another call with the same words.
    """
    joinable = Q(clients=0) | Q(released=False) if attended else Q(clients=0)
    same = Held.objects.filter(joinable, key=key, digest=digest, expires__gt=now_ms())
    if held := same.select_for_update().first():
        held.clients, held.retries, held.expires = held.clients + 1, held.retries + 1, now_ms() + GRACE_MS
        held.save(update_fields=["clients", "retries", "expires"])
        events.publish(owner_topic(key.agent.owner_id))
    return held


def check(held_id: str) -> Held | None:
    """For a waiter, which keeps it alive. None if it went with its session."""
    row = Held.objects.filter(id=held_id)
    row.filter(expires__lt=now_ms() + GRACE_MS * 2 // 3).update(expires=now_ms() + GRACE_MS)
    return row.only("released", "outcome").first()


def release(held: Held, outcome: dict[str, Any]) -> bool:
    """False if someone else got there first."""
    with transaction.atomic():
        if not Held.objects.filter(id=held.id, released=False).update(released=True, outcome=outcome):
            return False
        events.publish(topic(held.id))
        events.publish(owner_topic(held.key.agent.owner_id))
        return True


def leave(held: Held, *, answered: bool) -> None:
    with transaction.atomic():
        row = Held.objects.filter(id=held.id)
        row.update(clients=F("clients") - 1, expires=now_ms() + GRACE_MS)
        if answered:
            row.filter(clients=0).delete()
        else:
            events.publish(owner_topic(held.key.agent.owner_id))


def lapse(held: Held) -> bool:
    """Drop it if its client never came back."""
    with transaction.atomic():
        dropped, _ = Held.objects.filter(id=held.id, clients=0, expires__lte=now_ms()).delete()
        if dropped:
            events.publish(owner_topic(held.key.agent.owner_id))
        return bool(dropped)
