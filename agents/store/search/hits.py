"""From the index's candidates to hits: turns that hold the text, in sessions that the caller may see."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Min, QuerySet

from agents import jsontext
from agents.analysis.wording import excerpt, tidy, wording
from agents.harness.turns import Turn
from agents.models import Agent, Entry, Loan, Session
from agents.store.history import LOG_SIZE, history_of
from agents.store.search.engines import engine
from agents.store.search.index import OVERLAP, entry_of, first_row, tag, tools_of

_PATIENCE_S = 5  # Then the hits so far are returned, with the place to go on from.
_LAST_LOG = 2**31 - 1


@dataclass(frozen=True)
class Filters:
    owner: str
    agent: Agent | None = None
    session: Session | None = None
    tool: str | None = None
    failed: bool = False
    since: int | None = None
    until: int | None = None

    def tags(self) -> list[str]:
        tags = [tag("agent", self.agent.pk) if self.agent else tag("owner", self.owner)]
        return tags + [tag("tool", self.tool)] * (self.tool is not None) + [tag("failed")] * self.failed

    def sessions(self) -> QuerySet[Session]:
        named = {"agent": self.agent, "pk": self.session and self.session.pk, "updated__gte": self.since}
        chosen = {key: value for key, value in named.items() if value is not None}
        return Session.objects.filter(agent__owner=self.owner, hidden=False, **chosen)

    def admit(self, turn: Turn, when: int) -> bool:
        return (
            (self.tool is None or self.tool in tools_of(turn))
            and (not self.failed or turn.get("isError") is True)
            and (self.since is None or when >= self.since)
            and (self.until is None or when < self.until)
        )


@dataclass(frozen=True)
class Hit:
    session: Session
    index: int
    turn: Turn
    when: int  # The turn's own time, or else its session's last change.
    excerpt: tuple[str, str, str]
    forks: int  # Other sessions that share this very turn.


def find(query: str, filters: Filters, limit: int, before: int | None = None) -> tuple[list[Hit], int | None]:
    """Hits from the newest session back, and the `before` that finds the rest, if there may be any."""
    wanted = tidy(query).casefold()
    deadline = time.monotonic() + _PATIENCE_S
    hits: list[Hit] = []
    last = None
    for batch in _candidates(_needles(wanted), filters, before, limit + 4):
        for entry_id, hit in _confirmed(batch, wanted, filters):
            if len(hits) == limit:
                return hits, last
            hits.append(hit)
            last = entry_id
        if time.monotonic() > deadline:
            return hits, batch[-1]
    return hits, None


def _needles(wanted: str) -> list[str]:
    """What one indexed piece must hold, the longest first. JSON is indexed spaced, but may be typed tight."""
    start = wanted[:OVERLAP] if '"' not in wanted else wanted[: OVERLAP // 2]
    parts = re.split(r"(?<=[:,]) ?", start) if '"' in wanted else [start]
    return sorted(parts, key=len, reverse=True)


def _candidates(needles: list[str], filters: Filters, before: int | None, size: int) -> Iterator[list[int]]:
    """Entry ids, the highest first, in growing batches."""
    for first, end in _ranges(filters):
        end = end if before is None else min(end, before)
        while first < end:
            rows = engine().candidates(needles, filters.tags(), first_row(first), first_row(end), size)
            if batch := list(dict.fromkeys(map(entry_of, rows))):
                yield batch
            if len(rows) < size:
                break
            end, size = batch[-1], min(size * 3, 500)


def _ranges(filters: Filters) -> list[tuple[int, int]]:
    if filters.session:
        return sorted(history_of(filters.session).spans, reverse=True)
    if filters.since is None:
        return [(0, _LAST_LOG * LOG_SIZE)]
    logs = filters.sessions().aggregate(own=Min("pk"), borrowed=Min("loans__log"))
    if logs["own"] is None:
        return []
    return [(min(logs["own"], logs["borrowed"] or _LAST_LOG) * LOG_SIZE, _LAST_LOG * LOG_SIZE)]


def _confirmed(entry_ids: list[int], wanted: str, filters: Filters) -> Iterator[tuple[int, Hit]]:
    plain = sorted(re.findall("[a-z]+", wanted), key=len)[-3:]
    matching = {}
    for entry_id, body in Entry.objects.filter(id__in=entry_ids).values_list("id", "body").iterator(50):
        # JSON stores letters as they are, so most false candidates need no parsing.
        if body.isascii() and not all(map(body.lower().__contains__, plain)):
            continue
        turn = jsontext.loads(body)
        found = excerpt(wording(turn), wanted)
        if not found and '"' in wanted:
            found = excerpt(wording(turn, tight=True), wanted)
        if found:
            matching[entry_id] = turn, found
    users = _users({entry_id // LOG_SIZE for entry_id in matching}, filters) if matching else {}
    for entry_id in sorted(matching, reverse=True):
        places = [
            (session, index)
            for session in users[entry_id // LOG_SIZE]
            if (index := history_of(session).index_of(entry_id)) is not None
        ]
        if places:
            (session, index), (turn, found) = places[0], matching[entry_id]
            when = turn.get("ts") or turn.get("created") or session.updated
            if filters.admit(turn, when):
                yield entry_id, Hit(session, index, turn, when, found, len(places) - 1)


def _users(logs: set[int], filters: Filters) -> dict[int, list[Session]]:
    """The sessions that use each log, the one that wrote it first."""
    borrowed = defaultdict(set)
    for log, borrower in Loan.objects.filter(log__in=logs).values_list("log", "session"):
        borrowed[borrower].add(log)
    users = defaultdict(list)
    for session in (
        filters.sessions().filter(pk__in={*logs, *borrowed}).select_related("agent").order_by("pk")
    ):
        for log in {session.pk, *borrowed.get(session.pk, ())}:
            users[log].append(session)
    return users
