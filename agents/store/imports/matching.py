"""Which stored session, if any, a source's session is a later state of."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from agents import jsontext
from agents.formats.transcript import Setup
from agents.models import Agent, Session
from agents.store.deltas import common_start
from agents.store.history import history_of
from agents.store.imports.spool import MARK, Arrival, mark

_EXPORTED = re.compile("venue:([0-9a-f]{32})")
_SHARED = ("opening:", "venue:")  # Keys that different conversations can have in common.


class Known(NamedTuple):
    """An origin, as far as matching needs it."""

    session: int
    family: str
    marks: bytes


def hashed(*parts: object) -> str:
    return hashlib.blake2b(jsontext.encode(parts), digest_size=16).hexdigest()


@dataclass
class Claim:
    """An arrival on its way into an agent."""

    agent: Agent
    arrival: Arrival
    family: str = ""

    @cached_property
    def key(self) -> str:
        return key_of(self.agent, self.arrival.head.key, self.arrival.shared)

    @cached_property
    def marks(self) -> bytes:
        """Each entry's hash, with what else makes it that entry and is only known at the source's end."""
        head, marks = self.arrival.head, bytearray(self.arrival.marks)
        more: list[tuple[int, object]] = [*head.subagents.items()]
        if head.key.startswith("opening:") and (tools := head.setups.get(0, Setup()).tools):
            more.append((0, tools))  # The same words with other tools are another run.
        if head.run:
            more.append((0, head.run))
        for index, fact in more:
            if self.arrival.shared <= index < self.arrival.size:
                start = (index - self.arrival.shared) * MARK
                marks[start : start + MARK] = mark(marks[start : start + MARK] + jsontext.encode(fact))
        return bytes(marks)

    @property
    def is_root(self) -> bool:
        return self.arrival.head.parent is None

    @property
    def exported_id(self) -> str | None:
        return self._exported_id(self.arrival.head.key)

    @property
    def wanted_id(self) -> str:
        return self.id_for(self.arrival.head.key)

    def id_for(self, key: str) -> str:
        """A relative's session id follows from its key, so a parent can name one that is yet to come."""
        return self._exported_id(key) or hashed(self.agent.pk, self.family, key)

    def _exported_id(self, key: str) -> str | None:
        """An export keeps its ids, unless its session's was taken and it began a family of its own."""
        return found[1] if not self.family and (found := _EXPORTED.fullmatch(key)) else None


def key_of(agent: Agent, key: str, shared: int = 0) -> str:
    return hashed(agent.pk, key, shared)


def common(stored: bytes, given: bytes) -> int:
    """How many entries the two begin with alike."""
    return common_start(stored, given) // MARK


def match(claim: Claim, candidates: Sequence[Known], revises: bool) -> Known | None:
    """`revises` says that the source is surely the same one, however much it has changed."""
    if not claim.is_root:
        return next((known for known in candidates if known.family == claim.family), None)
    marks = claim.marks
    holding = [known for known in candidates if known.marks.startswith(marks)]
    if holding:
        return min(holding, key=lambda known: len(known.marks))
    begun = [known for known in candidates if marks.startswith(known.marks)]
    if begun or claim.arrival.head.key.startswith(_SHARED):
        return max(begun, key=lambda known: len(known.marks), default=None)
    # Ids such as "1" recur, so a session is only revised by one that at least opens as it does.
    alike = [known for known in candidates if revises or known.marks[:MARK] == marks[:MARK]]
    return max(alike, key=lambda known: (common(known.marks, marks), known.session), default=None)


def exported_from(claim: Claim) -> Session | None:
    """The very session that an export was made of, if it still holds all of it."""
    session = Session.objects.filter(agent=claim.agent, sid=claim.exported_id, hidden=False).first()
    if session is None:
        return None
    bodies = history_of(session)[: claim.arrival.size].columns("body")
    return session if b"".join(mark(body.encode()) for (body,) in bodies) == claim.arrival.marks else None


def free_id(claim: Claim, tried: int) -> str:
    """An id for a session whose own is taken. Two processes pick the same, so that only one succeeds."""
    ids = (hashed(claim.key, claim.family, attempt) for attempt in count(tried))
    return next(sid for sid in ids if not Session.objects.filter(agent=claim.agent, sid=sid).exists())
