"""What a source says of a session besides its entries."""

from collections.abc import Callable
from typing import Any

from agents import jsontext
from agents.harness.flavours import RECORDED
from agents.models import Note, Session
from agents.models.imports import Origin
from agents.store import notes, supplied
from agents.store.imports.matching import Claim, hashed, key_of
from agents.store.tally import one_line

_KEYS = (*notes.SETUP, notes.INFERRED, notes.SUPPLIED, notes.RAW, notes.WARNINGS, notes.CONFIG)


def fingerprint(claim: Claim) -> str:
    head = claim.arrival.head
    setups = [[index, vars(setup)] for index, setup in head.setups.items()]
    return hashed(head.title, head.parent, setups, head.raw, head.warnings, head.exported, claim.marks.hex())


def describe(claim: Claim, session: Session, origin: Origin, place: Callable[[int], int]) -> list[Note]:
    """Fill in the two rows, and give the session's notes. `place` turns the source's indexes into its own."""
    head = claim.arrival.head
    title = one_line(head.title or "") or None
    if session.title == origin.title:
        session.title = title
    session.program = one_line(head.program or "") or None
    origin.title, origin.facts = title, fingerprint(claim)
    origin.parent_key = (
        None if head.parent is None or claim.arrival.shared else key_of(claim.agent, head.parent)
    )
    origin.links = {claim.id_for(key): place(index) for index, key in head.subagents.items()} or None

    said: dict[tuple[str, int], Any] = {}
    for key in notes.SETUP:
        held = None
        for index, setup in sorted(head.setups.items()):
            if (value := getattr(setup, key)) is not None and jsontext.encode(value) != held:
                said[key, index and place(index)], held = value, jsontext.encode(value)
    whole: dict[str, Any] = {
        notes.INFERRED: claim.arrival.inferred,
        notes.RAW: head.raw,
        notes.WARNINGS: head.warnings,
    }
    whole[notes.SUPPLIED] = head.exported.get("supplied")
    if (config := head.exported.get("config")) != {"operation": RECORDED.path}:
        whole[notes.CONFIG] = config
    said |= {(key, 0): value for key, value in whole.items() if value}
    return [Note(session=session, key=key, index=index, value=value) for (key, index), value in said.items()]


def replace_notes(session: Session, fresh: list[Note]) -> None:
    """What the owner supplied stays, until the source itself says it."""
    given = supplied.withdraw(session)
    session.notes.filter(key__in=_KEYS).delete()
    Note.objects.bulk_create(fresh)
    if given:
        supplied.fill(session, given)
