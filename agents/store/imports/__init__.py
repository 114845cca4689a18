"""Storing what was read from a file or a trace. Storing it again adds only what is new."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import IntegrityError
from django.db.models import QuerySet

from agents.errors import Conflict
from agents.harness.world import now_ms
from agents.models import Agent, Session
from agents.models.imports import Origin
from agents.store import erasure
from agents.store.imports import creating, matching
from agents.store.imports.growing import Overtaken, grow
from agents.store.imports.matching import Claim, Known
from agents.store.imports.spool import BATCH_BYTES, BATCH_ENTRIES, MARK, Spool

_BATCH_SESSIONS = 250
_ABANDONED_MS = 120_000
_ATTEMPTS = 50
_RETRY_S = 0.2


class Stored(NamedTuple):
    session: Session
    added: int  # Entries written now.


def sweep() -> None:
    """Erase what an import left unfinished when its process died. A live one writes every second or so."""
    for session in Session.objects.filter(hidden=True, updated__lt=now_ms() - _ABANDONED_MS):
        erasure.delete_session(session)


@dataclass
class Storing:
    agent: Agent
    spool: Spool
    progress: Callable[[int], object] = lambda entries: None
    # Keys of origins whose source was worked out afresh, as traces are, and replaces whatever they held.
    revised: Collection[str] = ()
    # By an origin's key: keys that are gone, whose session it may go on from if it has none.
    former: Mapping[str, Collection[str]] = field(default_factory=dict)
    # By a transcript's key, for its relatives: its session and its family.
    _kin: dict[str, tuple[int, str]] = field(default_factory=dict)

    def run(self) -> Iterator[Stored]:
        for claims in self._batches():
            yield from self._persist(claims)
            creating.adopt([claim.key for claim in claims])

    def _batches(self) -> Iterator[list[Claim]]:
        """A session with a parent in the batch opens the next, because it needs that parent stored."""
        claims: dict[str, Claim] = {}
        size = weight = 0
        for arrival in self.spool.arrivals():
            is_full = len(claims) == _BATCH_SESSIONS or size >= BATCH_ENTRIES or weight >= BATCH_BYTES
            if is_full or arrival.head.parent in claims:
                yield list(claims.values())
                claims, size, weight = {}, 0, 0
            family = self._kin.get(arrival.head.parent or "", (0, ""))[1]
            claims[arrival.head.key] = Claim(self.agent, arrival, family)
            size, weight = size + arrival.size, weight + arrival.weight
        yield list(claims.values())

    def _persist(self, claims: list[Claim]) -> Iterator[Stored]:
        done: dict[str, Stored] = {}
        for _ in range(_ATTEMPTS):
            try:
                for claim, stored in self._attempt([claim for claim in claims if claim.key not in done]):
                    done[claim.key] = stored
                    self._kin[claim.arrival.head.key] = (stored.session.pk, claim.family)
                return (done[claim.key] for claim in claims)
            except (Overtaken, IntegrityError):
                time.sleep(_RETRY_S)
        raise Conflict("Another import is writing the same sessions. Try again when it has ended.")

    def _attempt(self, claims: list[Claim]) -> Iterator[tuple[Claim, Stored]]:
        wanted = Session.objects.filter(agent=self.agent, sid__in=[claim.wanted_id for claim in claims])
        taken = set(wanted.values_list("sid", flat=True))
        # Second, so that a session which another import makes meanwhile is never seen without its origin.
        candidates = _known(Origin.objects.filter(key__in=[claim.key for claim in claims]))
        short: list[tuple[Claim, str]] = []
        for claim in claims:
            sid = claim.wanted_id
            if claim.exported_id in taken and (session := matching.exported_from(claim)):
                yield claim, Stored(session, 0)
                continue
            revises = claim.key in self.revised
            known = matching.match(claim, candidates[claim.key], revises) or self._former(claim)
            if known:
                claim.family = known.family
                yield claim, self._grow(claim, Origin.objects.select_related("session").get(pk=known.session))
                continue
            if sid in taken or (claim.is_root and candidates[claim.key]):
                sid = matching.free_id(claim, len(candidates[claim.key]))
                if Origin.objects.filter(key=claim.key).count() > len(candidates[claim.key]):
                    raise Overtaken
                claim.family = sid if claim.is_root else claim.family
            if claim.arrival.shared or len(claim.arrival.batches) > 1:
                trunk = self._kin[claim.arrival.head.parent or ""][0] if claim.arrival.shared else None
                yield claim, self._grow(claim, creating.hidden(claim, sid, trunk))
            else:
                short.append((claim, sid))
        if short:
            for (claim, _), session in zip(short, creating.whole(short, self.spool), strict=True):
                self.progress(session.size)
                yield claim, Stored(session, session.size)

    def _grow(self, claim: Claim, origin: Origin) -> Stored:
        added = 0
        for written in grow(claim, self.spool, origin, claim.key in self.revised):
            added += written
            self.progress(written)
        return Stored(origin.session, added)

    def _former(self, claim: Claim) -> Known | None:
        if not (self.former.get(claim.key) and claim.is_root):
            return None
        former = _known(Origin.objects.filter(key__in=self.former[claim.key], parent_key=None)).values()
        return matching.match(claim, [known for group in former for known in group], revises=False)


def _known(origins: QuerySet[Origin]) -> dict[str, list[Known]]:
    by_key = defaultdict(list)
    for key, session, family, size, marks in origins.values_list("key", "session", "family", "size", "marks"):
        by_key[key].append(Known(session, family, bytes(marks[: size * MARK])))
    return by_key
