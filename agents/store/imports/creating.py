"""Making sessions for what a source holds that is not stored yet."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q

from agents.harness.world import now_ms
from agents.models import Session
from agents.models.imports import Origin
from agents.store import bulk, sessions
from agents.store.imports import facts
from agents.store.imports.growing import giving_way, linked, opening_of, place
from agents.store.imports.matching import Claim
from agents.store.imports.spool import Spool


def whole(planned: Sequence[tuple[Claim, str]], spool: Spool) -> list[Session]:
    """Short sessions, each with its id, all in one transaction."""
    drafts, origins, notes = [], [], []
    for claim, sid in planned:
        session, origin = _draft(claim, sid)
        notes += facts.describe(claim, session, origin, place=lambda index: index)
        entries = [entry for batch in spool.entries(claim.arrival) for entry in batch]
        drafts.append((session, linked(claim, entries, 0)))
        origin.marks, origin.size = claim.marks, len(entries)
        origins.append(origin)
    with giving_way(), transaction.atomic():
        sessions.create_many(drafts)
        for origin, (session, _) in zip(origins, drafts, strict=True):
            origin.session_id, origin.spans = session.pk, session.spans
        for note in notes:
            note.session_id = note.session.pk
        bulk.insert(origins)
        bulk.insert(notes)
    return [session for session, _ in drafts]


def hidden(claim: Claim, sid: str, trunk: int | None) -> Origin:
    """A session to be grown, which no one sees until it is whole. A branch starts from its `trunk`."""
    session, origin = _draft(claim, sid)
    session.hidden = True
    with transaction.atomic():
        session.save()
        if trunk is not None:
            parent = Origin.objects.select_related("session").get(pk=trunk)
            with sessions.locked(parent.session):
                sessions.rewrite(session, opening_of(parent, claim.arrival.shared))
            session.parent, session.relation = parent.session, "branch"
            session.parent_index = place(parent, claim.arrival.shared)
            session.save(update_fields=["parent", "relation", "parent_index"])
        origin.session, origin.spans = session, session.spans
        origin.save(force_insert=True)
    return origin


def adopt(keys: Iterable[str]) -> None:
    """Put subagents under their parents, which may have come before or after them in other files."""
    waiting = Origin.objects.filter(parent_key__isnull=False, session__parent_index=None)
    children = list(waiting.filter(Q(key__in=keys) | Q(parent_key__in=keys)).select_related("session"))
    if not children:
        return
    found = Origin.objects.filter(key__in={child.parent_key for child in children}).defer("marks")
    parents = {(origin.key, origin.family): origin for origin in found}
    adopted = []
    for child in children:
        parent = parents.get((child.parent_key or "", child.family))
        if parent and parent.pk != child.pk:
            child.session.parent_id, child.session.relation = parent.pk, "subagent"
            child.session.parent_index = (parent.links or {}).get(child.session.sid)
            adopted.append(child.session)
    with transaction.atomic():
        bulk.update(adopted, ["parent", "relation", "parent_index"])


def _draft(claim: Claim, sid: str) -> tuple[Session, Origin]:
    now = now_ms()
    exported = claim.arrival.head.exported
    began = min(max(exported.get("created") or claim.arrival.began or now, 0), now)
    session = Session(agent=claim.agent, sid=sid, created=began, updated=now)
    session.side_usage = exported.get("sideUsage", {})
    if claim.is_root and exported.get("parent"):
        parent_id, relation, index = exported["parent"]
        if parent := Session.objects.filter(agent=claim.agent, sid=parent_id, hidden=False).first():
            session.parent, session.relation = parent, relation
            session.parent_index = None if index is None else min(max(index, 0), parent.size)
    return session, Origin(key=claim.key, family=claim.family)
