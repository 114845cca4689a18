"""Each model call's request body, exactly as it was sent.

A body is kept as its difference from the session's previous one. What it adds is mostly turns that
are stored anyway, so it is compressed with those turns as the dictionary, and little is left. A request
that left no reply, such as a subgoal's, may be about something else, so no answered one builds on it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import zstandard
from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver

from agents.cache import Cache
from agents.models import Entry, Loan, Session
from agents.models.sent import Sent
from agents.store import bulk, deltas, erasure
from agents.store.history import LOG_SIZE, History, history_of

_CAPACITY = 32_000_000  # Bytes of newest bodies in memory, which spare the next call a rebuild.

_newest = Cache[tuple[int, bytes]](512, _CAPACITY)  # By log: the row's id and its body.


@dataclass(frozen=True)
class Request:
    format: str  # A key of agents.formats.wire.CODECS.
    body: bytes


def keep(session: Session, index: int, format_: str, body: bytes) -> int:
    """Keep the request behind the reply at `index`, in the transaction that appended that reply.

    A call that got no reply has the session's size as its index, and is found by the id returned.
    """
    history = history_of(session)
    reply = _entry_id(history, index)
    earlier = "log = %s" if reply is None else "log = %s AND reply IS NOT NULL"
    last = next(
        iter(bulk.values(Sent, ("id", "index"), f"{earlier} ORDER BY id DESC LIMIT 1", session.pk)), None
    )
    pieces, added = deltas.difference(_body(session.pk, last[0]) if last else b"", body)
    turns = history[last[1] if last else session.context_start : index]
    row = Sent.objects.create(
        log=session.pk,
        index=index,
        reply=reply,
        format=format_,
        turns=turns.spans,
        pieces=pieces,
        added=_compress(added, "".join(text for (text,) in turns.columns("body")).encode()),
    )
    transaction.on_commit(partial(_newest.put, session.pk, (row.pk, body), len(body)))
    return row.pk


def request_at(session: Session, index: int) -> Request | None:
    """The request that the reply at `index` answered, also where a fork shares that reply."""
    reply = _entry_id(history_of(session), index)
    return None if reply is None else _request(Q(log=reply // LOG_SIZE, reply=reply))


def request_by_id(session: Session, sent_id: int) -> Request | None:
    return _request(Q(log=session.pk, id=sent_id))


def indexes(session: Session, start: int = 0, end: int | None = None) -> list[int]:
    """Which replies in that stretch have their request."""
    found, before = [], start
    for first, stop in history_of(session)[start:end].spans:
        rows = Sent.objects.filter(log=first // LOG_SIZE, reply__gte=first, reply__lt=stop)
        found += sorted(before + reply - first for (reply,) in rows.values_list("reply") if reply is not None)
        before += stop - first
    return found


def _entry_id(history: History, index: int) -> int | None:
    return next(history.pick([index]).ids(), None) if index >= 0 else None


def _request(which: Q) -> Request | None:
    row = Sent.objects.filter(which).order_by("-id").values_list("log", "id", "format").first()
    return Request(row[2], _body(row[0], row[1])) if row else None


def _body(log: int, sent_id: int) -> bytes:
    if (newest := _newest.get(log)) and newest[0] == sent_id:
        return newest[1]
    rows = Sent.objects.filter(log=log, id__lte=sent_id).order_by("-id")
    texts: dict[int, str] = {}

    def text(entry_id: int) -> str:
        if entry_id not in texts:  # The chain is read backwards, so the ones before it are wanted next.
            texts.clear()
            texts.update(Entry.objects.filter(id__range=(entry_id - 499, entry_id)).values_list("id", "body"))
        return texts[entry_id]

    def added(turns: list[list[int]], packed: bytes) -> bytes:
        backwards = [text(entry_id) for span in turns[::-1] for entry_id in range(*span)[::-1]]
        dictionary = _dictionary("".join(backwards[::-1]).encode())
        return zstandard.ZstdDecompressor(dictionary).decompress(packed)

    def chain() -> Iterator[tuple[list[deltas.Piece], Callable[[], bytes]]]:
        answered = False
        for reply, pieces, turns, packed in rows.values_list("reply", "pieces", "turns", "added"):
            if reply is not None or not answered:
                answered = reply is not None
                yield pieces, partial(added, turns, bytes(packed))

    return deltas.rebuild(chain())


def _dictionary(turns: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(turns, zstandard.DICT_TYPE_RAWCONTENT)


def _compress(added: bytes, turns: bytes) -> bytes:
    # The window and the hash table must span the dictionary, or its start is never matched.
    bits = min(max((len(added) + len(turns)).bit_length(), 12), 27)
    settings = zstandard.ZstdCompressionParameters.from_level(
        1, window_log=bits, hash_log=min(bits - 2, 22), write_checksum=1
    )
    return zstandard.ZstdCompressor(dict_data=_dictionary(turns), compression_params=settings).compress(added)


@receiver(erasure.erasing)
def _erase(sender: Session, entries: History, **_: Any) -> None:
    """A request stays only while a fork has its reply and every turn that it held."""
    # The requests of a fork that was deleted earlier may have held these turns too.
    lent = Loan.objects.filter(session__agent=sender.agent_id).values_list("log", flat=True)
    orphans = lent.exclude(log__in=Session.objects.values("pk")).distinct()
    for log in {sender.pk, *(first // LOG_SIZE for first, _ in entries.spans), *orphans}:
        _newest.forget(log)
        last_kept = max(_still_whole(log, entries), default=0)
        Sent.objects.filter(Q(id__gt=last_kept) | Q(reply=None), log=log).delete()


def _still_whole(log: int, going: History) -> Iterator[int]:
    rows = (
        Sent.objects.filter(log=log, reply__isnull=False).order_by("id").values_list("id", "reply", "turns")
    )
    for sent_id, reply, turns in rows:
        if any(first < stop and start < end for first, end in turns for start, stop in going.spans):
            return
        if going.index_of(reply or 0) is None:
            yield sent_id
