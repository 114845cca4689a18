"""The counts that a session row keeps about its history."""

from collections.abc import Iterable
from typing import Any

from agents import jsontext
from agents.harness.turns import Turn, sum_tokens, text_of
from agents.models import Session
from agents.store.history import history_of

FIELDS = ["size", "records", "failures", "readable", "unanswered", "opening", "usage"]
TITLE_LENGTH = 120


def count(session: Session, facts: Iterable[tuple[Any, ...]]) -> None:
    """Add entries, each given as its `kind`, `failed` and `usage`."""
    spent: dict[str, list[Any]] = {}
    for kind, failed, usage in facts:
        if kind == "record":
            session.readable, session.unanswered = session.turns, 0
            session.records = [*session.records, session.size]
        elif kind == "user":
            session.unanswered += 1
        elif kind == "answer" and session.unanswered:
            session.readable, session.unanswered = session.readable + session.unanswered + 1, 0
        session.size += 1
        session.failures += failed
        if usage:
            spent.setdefault(usage[0], []).append(usage[1])
    totals = {model: sum_tokens([session.usage.get(model), *counts]) for model, counts in spent.items()}
    session.usage = session.usage | totals


def recount(session: Session) -> None:
    history = history_of(session)
    session.size = session.failures = session.readable = session.unanswered = 0
    session.records, session.usage = [], {}
    facts = list(history.columns("kind", "failed", "usage"))
    count(session, facts)
    first_user = next(([index] for index, fact in enumerate(facts) if fact[0] == "user"), [])
    session.opening = opening(history.pick(first_user).entries())


def opening(entries: Iterable[Turn]) -> str | None:
    first = next((entry for entry in entries if entry.get("role") == "user"), None)
    return None if first is None else one_line(text_of(first))


def one_line(text: str) -> str:
    words = text.split(maxsplit=TITLE_LENGTH)[:TITLE_LENGTH]
    return jsontext.printable(" ".join(word[:TITLE_LENGTH] for word in words)[:TITLE_LENGTH])
