"""Writing a long request in the time that its two ends take.

From one call to the next, the middle of a conversation stays the same. Where it is cut between an answer
and a question, and shares no call id with the rest, no repair reaches across the cut. So it is written
once, and its bytes are spliced into each request. The result is always what `write_request` would give.
"""

import operator
import re
import secrets
from collections import Counter, deque
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from agents import jsontext
from agents.formats.wire import CODECS, Written
from agents.formats.wire.draft import without
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn
from agents.outbound.providers.endpoint import Endpoint

STRIDE = 128  # The middle grows by this many messages at a time.

_MADE_UP_ID = re.compile(r"call_[0-9a-f]{24}|[0-9a-f]{9}")  # What a repair may turn another id into.
_GAP: list[Turn] = [{"role": role, "content": secrets.token_hex(16)} for role in ("user", "assistant")]


@dataclass(frozen=True)
class _Middle:
    setup: tuple[Any, ...]
    turns: list[Turn]
    items: msgspec.Raw
    renames: bool
    binds_thinking: bool


_recent: deque[_Middle] = deque(maxlen=4)


def write_request(endpoint: Endpoint, request: ModelRequest) -> Written:
    """The body is fit only for `jsontext.encode`, and the repairs are not all listed."""
    start, end = _cuts(request)
    if end - start < STRIDE:
        return endpoint.write_request(request)
    turns = request.messages
    middle = _middle(endpoint, request, turns[start:end])
    marks = [mark if mark < start else mark - (end - start) + len(_GAP) for mark in request.cache_marks]
    ends = endpoint.write_request(
        replace(request, messages=[*turns[:start], *_GAP, *turns[end:]], cache_marks=marks)
    )
    if middle.renames or ends.names or (middle.binds_thinking and not _binds_thinking(ends)):
        return endpoint.write_request(request)  # These repairs depend on the whole history.
    items = _items(endpoint, ends)
    at = items.index(_GAP[0])
    items[at : at + len(_GAP)] = [middle.items]
    return ends


def _cuts(request: ModelRequest) -> tuple[int, int]:
    turns = request.messages
    start = next((at for at in range(1, len(turns)) if _is_cut(turns, at)), len(turns))
    ids = [(at, call["id"]) for at, turn in enumerate(turns) for call in turn.get("toolCalls", ())]
    uses = Counter(call_id for _, call_id in ids)
    shared = (at for at, id_ in ids if uses[id_] > 1 or not id_.isascii() or _MADE_UP_ID.fullmatch(id_))
    limit = min((at for at in (len(turns) - 1, *shared, *request.cache_marks) if at >= start), default=0)
    return start, next((at for at in range(limit - limit % STRIDE, start, -1) if _is_cut(turns, at)), start)


def _is_cut(turns: list[Turn], at: int) -> bool:
    answer = turns[at - 1]
    if turns[at].get("role") != "user" or answer.get("role") != "assistant" or "toolCalls" in answer:
        return False
    text = answer.get("content")
    return isinstance(text, str) and bool(text.strip()) and "structuredContent" not in answer


def _middle(endpoint: Endpoint, request: ModelRequest, turns: list[Turn]) -> _Middle:
    settings = without(request.settings, "responseFormat")
    setup = (endpoint, settings)
    for known in list(_recent):
        if (
            known.setup == setup
            and len(known.turns) == len(turns)
            and all(map(operator.is_, known.turns, turns))
        ):
            return known
    written = endpoint.write_request(ModelRequest([*turns, _GAP[0]], settings=settings))
    items = msgspec.Raw(jsontext.encode(_items(endpoint, written)[:-1])[1:-1])
    _recent.append(middle := _Middle(setup, turns, items, bool(written.names), _binds_thinking(written)))
    return middle


def _items(endpoint: Endpoint, written: Written) -> list[Any]:
    items: list[Any] = written.body[CODECS[endpoint.format].messages_key]
    return items


def _binds_thinking(written: Written) -> bool:
    return any(repair["rule"] == "thinking-binding" for repair in written.repairs)
