"""What goes into the search index, and keeping it in step with the entries."""

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.dispatch import receiver

from agents import jsontext
from agents.analysis.wording import wording
from agents.harness.turns import Turn
from agents.models import Agent, Entry, Loan, Session
from agents.store import erasure, sessions
from agents.store.history import LOG_SIZE, History
from agents.store.search.engines import engine

# A long text is indexed in overlapping pieces. Whole, it would hold most trigrams and match most queries.
OVERLAP = 32
_PIECE = 2048
_PIECES = 16  # At most, for one entry. The index stores the gaps between rows, so more would swell it.
_LOG_ROWS = 2**32  # Room for 268 million entries in a session.


def first_row(entry_id: int) -> int:
    log, position = divmod(entry_id, LOG_SIZE)
    return log * _LOG_ROWS + min(position * _PIECES, _LOG_ROWS)


def entry_of(row: int) -> int:
    log, rest = divmod(row, _LOG_ROWS)
    return log * LOG_SIZE + rest // _PIECES


@lru_cache(1024)
def tag(*fact: object) -> str:
    """A filter as one trigram. It is in capitals, which casefolded text never holds."""
    number = zlib.crc32(ascii(fact).encode())
    return "".join(chr(ord("A") + number // 26**place % 26) for place in range(3))


def tools_of(entry: Turn) -> list[str]:
    called = [call["name"] for call in entry.get("toolCalls", ())]
    return [entry.get("name", "")] if entry.get("role") == "tool" else called


def rebuild() -> None:
    """Index every entry afresh, as after copying the tables to another database."""
    with transaction.atomic():
        engine().clear()
        # A deleted session's log lives on in the forks that borrowed from it.
        logs = dict(Loan.objects.values_list("log", "session__agent"))
        logs.update(Session.objects.values_list("pk", "agent"))
        agents = Agent.objects.in_bulk()
        for log in sorted(logs):
            engine().add(_rows(agents[logs[log]], _stored(_whole(log))))


@receiver(sessions.wrote)
def _add(sender: Session, entries: dict[int, Turn], **_: Any) -> None:
    engine().add(_rows(sender.agent, entries.items()))


@receiver(erasure.erasing)
def _remove(sender: Session, entries: History, **_: Any) -> None:
    engine().remove(_rows(sender.agent, _stored(entries)))


@receiver(erasure.scrubbing)
def purge(**_: Any) -> None:
    """Rid the index's own pages of what has been removed from it."""
    engine().purge()


def _whole(log: int) -> History:
    stored = Entry.objects.filter(id__gte=log * LOG_SIZE, id__lt=(log + 1) * LOG_SIZE)
    last = stored.order_by("-id").values_list("id", flat=True).first()
    return History.of([(log * LOG_SIZE, (last or 0) + 1)])


def _stored(history: History) -> Iterator[tuple[int, Turn]]:
    return ((entry_id, jsontext.loads(body)) for entry_id, body in history.columns("id", "body"))


def _rows(agent: Agent, entries: Iterable[tuple[int, Turn]]) -> Iterator[tuple[int, str]]:
    whose = f"{tag('owner', agent.owner_id)} {tag('agent', agent.pk)}"
    for entry_id, entry in entries:
        tags = [whose, *(tag("tool", name) for name in tools_of(entry))]
        if entry.get("isError") is True:
            tags.append(tag("failed"))
        # They come last so that even the text's final character begins a trigram.
        tail = " " + " ".join(tags)
        text = wording(entry).casefold()
        step = max(_PIECE, len(text) // _PIECES + 1)
        for row, start in enumerate(range(0, len(text) or 1, step), first_row(entry_id)):
            yield row, text[start : start + step + OVERLAP] + tail
