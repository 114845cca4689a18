"""An agent's finished cycles. What a cycle stored as a turn is kept here as that entry's id alone."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet

from agents import jsontext
from agents.harness.turns import Turn, result_of
from agents.models import Agent, Entry, Session
from agents.models.cycles import Briefing, Cycle
from agents.store import bulk
from agents.store.erasure import SESSION_DELETED

_STAMPS = ("ts", "ms", "source")
_BATCH = 500


def as_reply(turn: Turn) -> Any:
    """A stored reply as the model gave it."""
    return {key: value for key, value in turn.items() if key not in _STAMPS}


# The keys whose values may be references, and how each value is read from its turn.
_VIEWS: dict[str, Callable[[Turn], Any]] = {
    "reply": as_reply,
    "result": result_of,
    "message": result_of,
    "input": result_of,
}


def of(agent: Agent) -> QuerySet[Cycle]:
    return agent.cycles.exclude(end=None).order_by("pk")


def fold(detail: dict[str, Any], stored: Mapping[int, Turn]) -> dict[str, Any]:
    """Swap each reply, result or message that one of the stored turns holds for that turn's id."""
    views = set(_VIEWS.values())
    ids = {(view, jsontext.encode(view(turn))): pk for pk, turn in stored.items() for view in views}

    def swap(key: str, value: Any) -> tuple[str, Any]:
        found = ids.get((_VIEWS[key], jsontext.encode(value))) if key in _VIEWS else None
        return (f"@{key}", found) if found else (key, value)

    return _walk(detail, swap)


def briefing_for(session: Session, value: dict[str, Any]) -> int:
    """Call it within `sessions.locked`."""
    digest = hashlib.sha256(jsontext.encode(value)).hexdigest()
    found: int | None = bulk.first(Briefing, "id", "session_id = %s AND digest = %s", session.pk, digest)
    return found or Briefing.objects.create(session=session, digest=digest, value=value).pk


def entry(cycle: Cycle) -> dict[str, Any]:
    """The whole entry, with its references followed."""
    shown: dict[str, Any] = {"start": cycle.start, "end": cycle.end, "op": cycle.op}
    if cycle.tokens:
        shown["tokens"] = cycle.tokens
    empty: dict[str, Any] = {"result": None, "context": [], "tools": [], "inferences": []}
    if cycle.session is None or cycle.detail is None:
        return shown | empty | {"error": SESSION_DELETED}
    briefing = cycle.briefing.value if cycle.briefing else {}
    return shown | {"sessionId": cycle.session.sid} | empty | briefing | _unfold(cycle.detail)


def copy(source: Agent, target: Agent) -> None:
    """The copies refer to the source's sessions, and so are erased with them."""
    cycles = list(of(source))
    for cycle in cycles:
        cycle.pk, cycle.agent = None, target
    Cycle.objects.bulk_create(cycles, _BATCH)


def _unfold(detail: dict[str, Any]) -> dict[str, Any]:
    ids: list[int] = []

    def collect(key: str, value: Any) -> tuple[str, Any]:
        if key.startswith("@"):
            ids.append(value)
        return key, value

    _walk(detail, collect)
    turns = {pk: jsontext.loads(body) for pk, body in _bodies(ids)}

    def follow(key: str, value: Any) -> tuple[str, Any]:
        return (key[1:], _VIEWS[key[1:]](turns.get(value, {}))) if key.startswith("@") else (key, value)

    return _walk(detail, follow)


def _bodies(ids: list[int]) -> Iterable[tuple[int, str]]:
    for start in range(0, len(ids), _BATCH):
        yield from Entry.objects.filter(id__in=ids[start : start + _BATCH]).values_list("id", "body")


def _walk(node: dict[str, Any], change: Callable[[str, Any], tuple[str, Any]]) -> dict[str, Any]:
    """Visits the entry's own structure, and never the inside of what a user, model or tool said."""
    lists = ("messages", "tasks", "inferences", "calls")
    return dict(
        (key, [_walk(item, change) for item in value]) if key in lists else change(key, value)
        for key, value in node.items()
    )
