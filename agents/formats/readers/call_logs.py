"""Logs of model calls, each with its response. A call that goes on from an earlier one joins its session."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agents.formats.readers.values import Keys
from agents.formats.transcript import Transcript, substance
from agents.formats.wire.fields import keep, kept

_OPEN = 32  # Conversations whose calls may be interleaved.


@dataclass(eq=False)
class _Session:
    transcript: Transcript
    own_id: str | None
    marks: list[int]


def joined(calls: Iterable[tuple[Transcript, str | None]]) -> Iterator[Transcript]:
    """The sessions, with distinct keys. Each call is given with the id that the log has for its session."""
    keys, recent = Keys(), list[_Session]()
    for transcript, own_id in calls:
        if not transcript.is_call:
            transcript.key = keys.distinct(transcript.key)
            yield transcript
            continue
        session = call = _Session(transcript, own_id, [hash(substance(turn)) for turn in transcript.entries])
        for earlier in reversed(recent):
            if (known := _repeated(earlier, call)) is not None:
                _extend(session := earlier, call, known)
                recent.remove(earlier)
                break
        else:
            transcript.key = keys.distinct(transcript.key)
        recent.append(session)
        if len(recent) > _OPEN:
            yield recent.pop(0).transcript
    yield from (session.transcript for session in recent)


def _repeated(earlier: _Session, call: _Session) -> int | None:
    """How many of the call's turns the earlier session has, or None if it is another conversation."""
    size = len(earlier.marks)
    if earlier.own_id != call.own_id or not size or not call.marks:
        return None
    if previous := call.transcript.raw.get("previous_response_id"):
        return 0 if previous == kept(earlier.transcript.entries[-1], "response").get("id") else None
    return size if len(call.marks) > size and call.marks[:size] == earlier.marks else None


def _extend(session: _Session, call: _Session, known: int) -> None:
    transcript, new = session.transcript, call.transcript.entries[known:]
    if call.transcript.setups[0] != transcript.setups[max(transcript.setups)]:
        transcript.setups[len(transcript.entries)] = call.transcript.setups[0]
    keep(new[-1], "call", call.transcript.raw)
    transcript.entries += new
    session.marks += call.marks[known:]
