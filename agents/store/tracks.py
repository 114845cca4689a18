"""Finding and saving the tracks of recorded sessions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Case, QuerySet, When
from django.dispatch import receiver

from agents import jsontext
from agents.analysis.recording import requests
from agents.analysis.recording.marks import Marks, number
from agents.models.proxy import ProxyKey, ResponseId, Track
from agents.store import agents, erasure
from agents.store.history import History

_CANDIDATES = 16  # Many conversations may open alike. Only the latest are compared.


@contextmanager
def exclusive(key: ProxyKey) -> Iterator[None]:
    """A transaction in which no one else records for this agent. The tracks found in it are locked."""
    with transaction.atomic() if connection.vendor == "sqlite" else agents.locked(key.agent):
        yield


def marks_of(track: Track) -> Marks:
    return Marks(bytes(track.marks))


def view_of(track: Track) -> History:
    return History.of(track.spans)


def _hash(key: ProxyKey, name: str | None, value: bytes) -> int:
    return number(jsontext.encode([key.agent_id, name]) + value)


def _own_first(key: ProxyKey, tracks: QuerySet[Track]) -> Iterator[Track]:
    order = (Case(When(key=key, then=0), default=1), "-session__updated", "-pk")
    for track in (
        tracks.select_related("session").select_for_update(of=["session"]).order_by(*order)[:_CANDIDATES]
    ):
        track.session.agent = key.agent
        yield track


def by(column: str, key: ProxyKey, name: str | None, *marks: Marks) -> Iterator[Track]:
    """The tracks whose `whole`, `first` or `last` is one of these: this run's first, then the latest."""
    wanted = [_hash(key, name, each.packed) for each in marks]
    return _own_first(key, Track.objects.filter(**{f"{column}__in": wanted}))


def latest(key: ProxyKey, name: str | None) -> Iterator[Track]:
    """Those of that name, or this run's unnamed ones."""
    tracks = Track.objects.filter(key__agent=key.agent_id) if name else key.tracks.all()
    return _own_first(key, tracks.filter(name=name))


def save(track: Track, key: ProxyKey, marks: Marks, view: History) -> None:
    track.key, track.marks, track.spans = key, marks.packed, view.spans
    track.whole = _hash(key, track.name, marks.packed)
    track.first = _hash(key, track.name, marks[:1].packed)
    track.last = _hash(key, track.name, marks[: marks.answered][-1:].packed)
    track.save(force_insert=track._state.adding)


def keep_response(track: Track, key: ProxyKey, response_id: str) -> None:
    row = ResponseId(_response_hash(key, response_id), track.pk, track.spans)
    ResponseId.objects.bulk_create(
        [row], update_conflicts=True, update_fields=["session", "spans"], unique_fields=["id"]
    )


def before_response(key: ProxyKey, response_id: str) -> tuple[Marks, History] | None:
    """The conversation up to and with that response."""
    rows = ResponseId.objects.filter(id=_response_hash(key, response_id))
    for spans, track_spans, marks in rows.values_list(
        "spans", "session__track__spans", "session__track__marks"
    ):
        view = History.of(spans)
        if History.of(track_spans)[: len(view)] == view:
            return Marks(bytes(marks))[: len(view)], view
        return Marks.of(view.entries()), view
    return None


def _response_hash(key: ProxyKey, response_id: str) -> int:
    return _hash(key, response_id, b"")


@receiver(erasure.erasing)
def _forget(**_: Any) -> None:
    requests.forget()
