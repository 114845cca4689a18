"""Finding what a call returned when it was recorded."""

from collections.abc import Iterator
from itertools import islice, takewhile

from agents.harness.turns import ToolCall, Turn
from agents.models import Session
from agents.store.entries import signature
from agents.store.history import History, history_of

_STRAYS = 16  # How many other turns may come between a reply and the last of its results.


def result_for(session: Session, call: ToolCall, at: int, used: int) -> tuple[int, Turn] | None:
    """The first result at or after `at`, passing over `used` of them; else the latest before it."""
    history, wanted = history_of(session), signature(call)
    replies = list(history.where(calls__contains=wanted))
    later = (found for index in replies if index >= at for found in _results(history, index, wanted))
    earlier = (
        found
        for index in reversed(replies)
        if index < at
        for found in [*_results(history, index, wanted)][::-1]
    )
    return next(islice(later, used, None), None) or next(earlier, None)


def _results(history: History, index: int, wanted: str) -> Iterator[tuple[int, Turn]]:
    reply = history.entry(index)
    waiting = list(reply["toolCalls"])
    after = enumerate(history[index + 1 : index + 1 + len(waiting) + _STRAYS].entries(), index + 1)
    for position, turn in takewhile(lambda entry: entry[1].get("role") != "assistant", after):
        call = next((c for c in waiting if turn.get("role") == "tool" and c["id"] == turn.get("id")), None)
        if call:
            waiting.remove(call)
            if signature(call) == wanted:
                yield position, turn
