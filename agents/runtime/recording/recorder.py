"""Storing model calls, away from the bytes that they carry."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

from agents import jsontext
from agents.analysis.recording import requests
from agents.analysis.recording.marks import Marks, number
from agents.analysis.recording.requests import Reading
from agents.errors import Refused
from agents.formats.wire import Codec
from agents.formats.wire.fields import keep, kept
from agents.harness.turns import Turn
from agents.harness.world import now_ms
from agents.models.proxy import ProxyKey, Track
from agents.runtime.recording import attempts, backlog, placing, replies
from agents.store import proxy_keys, sent, tracks
from agents.store.history import history_of

T = TypeVar("T")

logger = logging.getLogger(__name__)


@dataclass
class ModelCall:
    key: ProxyKey
    codec: Codec
    read_body: Callable[[], bytes]  # Undoes any content encoding, which takes time.
    size: int
    name: str | None = None  # Of its session, from a header.
    secret: tuple[str, ...] = ()  # The client's provider keys, which an error may quote.
    started: int = field(default_factory=now_ms)
    edited: bytes | None = None  # What went upstream in place of the body.
    unrecorded: bool = False

    @cached_property
    def body(self) -> bytes:
        return self.read_body()

    @cached_property
    def digest(self) -> int:
        return number(self.body)

    @cached_property
    def reading(self) -> Reading:
        reading = requests.read(self.codec, self.body)
        if reading.follows and (earlier := tracks.before_response(self.key, reading.follows)):
            marks, view = earlier
            return reading.after(marks, list(view[-1:].entries()), lambda: list(view.entries()))
        return reading


async def do(call: ModelCall, work: Callable[[], T]) -> T | None:
    """Work on the call, after whatever came before. None if it fails, which is noted for the user to see."""
    return await asyncio.shield(asyncio.wrap_future(backlog.add(partial(_guarded, call, work), call.size)))


def later(call: ModelCall, work: Callable[[], object]) -> None:
    backlog.note_traffic()
    backlog.add(partial(_guarded, call, work), call.size, awaited=False)


def _guarded(call: ModelCall, work: Callable[[], T]) -> T | None:
    try:
        return work()
    except Exception as error:
        _note_failure(call, error)
        return None


def _note_failure(call: ModelCall, error: Exception) -> None:
    if call.unrecorded:
        return
    call.unrecorded = True
    if not isinstance(error, Refused):
        logger.error("A call to %s was not recorded", call.key.agent.name, exc_info=error)
    try:
        proxy_keys.note_unrecorded(call.key, str(error) or type(error).__name__)
    except Exception:
        logger.exception("Nor could that be noted")


def show(call: ModelCall, *, always: bool = False) -> Track | None:
    """Store the request's turns while its reply is awaited. One sent before waits for its reply instead."""
    reading = call.reading
    with tracks.exclusive(call.key):
        place = placing.find(call.key, call.name, reading)
        if place.branches and place.shared == len(reading.marks) and not always:
            return None
        track = placing.store(place, call.key, call.name, reading, [])
        tracks.save(track, call.key, reading.marks, tracks.view_of(track))
        return track


def record(
    call: ModelCall, answer: replies.Answer, ended: int, source: str | None, original: Turn | None
) -> None:
    """`original` is the model's own reply, where the client got another or none."""
    reading, reply = call.reading, replies.read(call.codec, answer, call.secret)
    last = next(turn for turn in reversed(reply) if turn["role"] == "assistant")
    last.update({"ts": ended, "ms": ended - call.started})
    if source:
        del last["ms"]
        last.pop("tokens", None)
        last["source"] = source
    if original and "tokens" in original:
        last["tokens"] = original["tokens"]
    keep(last, "original", original)
    keep(last, "editedRequest", call.edited is not None)
    failed, marks = last.get("isError"), reading.marks + Marks.of(reply)

    with tracks.exclusive(call.key):
        place = placing.find(call.key, call.name, reading)
        if place.branches and (track := place.track) and _repeats(call, track, marks):
            index = history_of(track.session).index_of(
                tracks.view_of(track)[len(reading.marks) :].spans[0][0]
            )
            attempts.add(track.session, index or 0, _keep_request(call, track, track.session.size), last)
            track.spans = tracks.view_of(track)[: len(marks)].spans
        else:
            track = placing.store(place, call.key, call.name, reading, reply)
            view = tracks.view_of(track)
            sent_id = _keep_request(call, track, track.session.size - len(reply))
            if failed:
                track.failure, marks = [view.spans[-1][1] - 1, sent_id], reading.marks
            tracks.save(track, call.key, marks, view[: len(marks)])
        if call.codec.name == "openai-responses" and not failed and reading.fields.get("store") is not False:
            conversation = reading.follows if reading.fields.get("conversation") else None
            for name in filter(None, (kept(last, "response").get("id"), conversation)):
                tracks.keep_response(track, call.key, jsontext.as_text(name))


def _repeats(call: ModelCall, track: Track, marks: Marks) -> bool:
    return track.key_id == call.key.pk and tracks.marks_of(track).startswith(marks)


def _keep_request(call: ModelCall, track: Track, index: int) -> int:
    return sent.keep(track.session, index, call.codec.name, call.body if call.edited is None else call.edited)
