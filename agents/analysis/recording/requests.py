"""Reading a request without reading again the messages that an earlier one held.

A body that starts with the same bytes as an earlier one is read with that stretch of its messages cut
out. The cuts fall just before a reply, where no turn and no batch of calls is split.
"""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec

from agents import jsontext
from agents.analysis.recording.marks import Marks
from agents.formats.transcript import Setup
from agents.formats.wire import Codec
from agents.formats.wire.calls import name_results
from agents.formats.wire.fields import Json, as_list, as_object
from agents.formats.wire.responses.read import is_from_model
from agents.harness.turns import Turn

_CAPACITY = 32_000_000  # Bytes of earlier bodies.
_CUTS = 4  # Clients move cache marks among their last few messages, so the newest cut may not hold.
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


@dataclass
class Reading:
    format: str
    setup: Setup
    fields: Json  # The request's keys besides its messages.
    marks: Marks
    newest: list[Turn]  # The last turns, which were read at once.
    read_all: Callable[[], list[Turn]]

    @cached_property
    def turns(self) -> list[Turn]:
        return self.newest if len(self.newest) == len(self.marks) else self.read_all()

    @property
    def follows(self) -> str | None:
        """The response or conversation that the provider keeps, in place of this request's earlier turns."""
        conversation = self.fields.get("conversation")
        named = self.fields.get("previous_response_id") or as_object(conversation).get("id", conversation)
        return named if isinstance(named, str) and self.format == "openai-responses" else None

    def after(self, marks: Marks, last: list[Turn], read_earlier: Callable[[], list[Turn]]) -> "Reading":
        """With the turns that it follows, of which `last` holds the reply that its results answer."""
        own = name_results([*last, *self.turns])[len(last) :]
        return replace(self, marks=marks + self.marks, newest=own, read_all=lambda: [*read_earlier(), *own])

    def turns_from(self, position: int) -> list[Turn]:
        skipped = len(self.marks) - len(self.newest)
        return self.newest[position - skipped :] if position >= skipped else self.turns[position:]


@dataclass(frozen=True)
class _Seen:
    body: bytes
    marks: Marks
    cuts: list[tuple[int, int]]  # An offset, and the turns before it. The first is before the first reply.


_seen: dict[int, tuple[str, _Seen]] = {}  # Oldest first.
_lock = threading.Lock()


def read(codec: Codec, body: bytes) -> Reading:
    """Raises Refused if it is no request of that format."""
    seen = _take_earlier(codec, body)
    (head, lead), (resume, known) = (seen.cuts[0], seen.cuts[-1]) if seen else ((0, 0), (0, 0))
    short = body[:head] + body[resume:] if seen else body
    parsed = jsontext.parse(short)
    setup, turns = codec.read_request(parsed)
    newest = turns[lead:]
    if seen and any(turn["role"] == "tool" and not turn.get("name") for turn in newest):
        return read(codec, body)  # A late result, whose call may be in the stretch that was cut out.
    marks = (seen.marks[:known] if seen else Marks()) + Marks.of(newest)
    items = as_list(parsed.pop(codec.messages_key, None))

    with suppress(msgspec.DecodeError, ValueError):  # Then the next request is read whole.
        cuts = [(at, len(turns) - after) for at, after in _cuts(codec, short, items)]
        moved = [(at + resume - head, before + known - lead) for at, before in cuts if at > head]
        if cuts := [*(seen.cuts if seen else ()), *moved]:
            _remember(codec, _Seen(body, marks, [cuts[0], *cuts[1:][-_CUTS:]]))
    return Reading(
        codec.name, setup, parsed, marks, newest, lambda: codec.read_request(jsontext.parse(body))[1]
    )


def forget() -> None:
    with _lock:
        _seen.clear()


def _cuts(codec: Codec, body: bytes, items: list[Any]) -> list[tuple[int, int]]:
    """Before the first reply and the last few: each offset, and how many turns follow it."""
    from_model = [
        is_from_model(item) if codec.messages_key == "input" else as_object(item).get("role") == "assistant"
        for item in items
    ]
    starts = [at for at, is_reply in enumerate(from_model) if at and is_reply and not from_model[at - 1]]
    if not starts:
        return []
    offsets = _offsets(body, codec.messages_key)
    chosen = [starts[0], *starts[1:][-_CUTS:]]
    return [(offsets[at], len(codec.read_messages(items[at:]))) for at in chosen]


def _offsets(body: bytes, key: str) -> list[int]:
    body = _SURROGATE.sub(rb"\\u00", body)  # msgspec refuses half a pair, and this keeps every offset.
    array = bytes(msgspec.json.decode(body, type=dict[str, msgspec.Raw])[key])
    if body.count(array) != 1:
        raise ValueError("the messages are in the body twice")
    offsets, cursor = [], body.index(array) + 1
    for item in map(bytes, msgspec.json.decode(array, type=list[msgspec.Raw])):
        offsets.append(body.index(item, cursor))
        cursor = offsets[-1] + len(item)
    return offsets


def _take_earlier(codec: Codec, body: bytes) -> _Seen | None:
    """The earlier body that shares most with this one, with the cuts that hold for both."""
    with _lock:
        best: tuple[int, _Seen] | None = None
        for key, (format_, seen) in _seen.items():
            cuts, start = [], 0
            for cut in seen.cuts if format_ == codec.name else ():
                # With the brace that follows, so that a message is known to start there.
                if not body.startswith(memoryview(seen.body)[start : cut[0] + 1], start):
                    break
                cuts.append(cut)
                start = cut[0]
            if len(cuts) > 1 and (best is None or start > best[1].cuts[-1][0]):
                best = key, _Seen(seen.body, seen.marks, cuts)
        if best:
            del _seen[best[0]]
        return best[1] if best else None


def _remember(codec: Codec, seen: _Seen) -> None:
    with _lock:
        if len(seen.cuts) > 1:
            _seen[max(_seen, default=0) + 1] = (codec.name, seen)
        while len(_seen) > 256 or sum(len(kept.body) for _, kept in _seen.values()) > _CAPACITY:
            del _seen[next(iter(_seen))]
