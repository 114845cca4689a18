"""Any transcript file as sessions. The format is told by structure, never by the file's name."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, BinaryIO, Protocol

from agents.errors import Refused
from agents.formats.finishing import finish
from agents.formats.readers import atif, claude_code, codex, langsmith, lists, message_lines, otlp, venue
from agents.formats.readers.wrappers import Conversation, find, is_message
from agents.formats.source import Source
from agents.formats.transcript import Transcript

_LISTED_BAD_LINES = 20
_SAMPLED_RECORDS = 10
_SEARCHED_RECORDS = 20_000


class Reader(Protocol):
    """A module that reads a format with a structure of its own. Plain lists of messages are `lists`."""

    FORMAT: str

    def recognises(self, record: Any) -> bool: ...
    def read(self, source: Source) -> Iterator[Transcript]: ...


# The first match wins. These embed lists of messages, so they go before `lists`.
READERS: tuple[Reader, ...] = (venue, atif, otlp, claude_code, codex, langsmith)
_OF_LINES: tuple[Reader, ...] = (claude_code, codex)  # `jq --slurp` makes one list of such a log.


@dataclass(frozen=True)
class Reading:
    format: str
    transcripts: Iterator[Transcript]  # Reads the stream as it goes, and may raise Refused.


def read(stream: BinaryIO, name: str) -> Reading:
    """Recognise a seekable stream, or raise Refused with its name, the line and the cause."""
    try:
        source = Source(stream)
        format_, stretches = _recognise(source)
    except Refused as error:
        raise Refused(f"{name}: {error}") from None
    return Reading(format_, _reported(source, stretches, name))


def _recognise(source: Source) -> tuple[str, Iterator[Transcript]]:
    """A log may open with a lot of bookkeeping, so the search goes on until a record is known."""
    records = source.preview()
    first_line = source.line
    for record in islice(records, _SEARCHED_RECORDS):
        for reader in READERS:
            if reader.recognises(record):
                return reader.FORMAT, reader.read(source)
        for reader in _OF_LINES if isinstance(record, list) else ():
            if any(map(reader.recognises, record)):
                source.spread()
                return reader.FORMAT, reader.read(source)
        if is_message(record):
            sample = [Conversation([record, *islice(records, _SAMPLED_RECORDS)])]
            return lists.dialect_of(sample).FORMAT, message_lines.read(source)
        if sample := find(record):
            sample += [found for later in islice(records, _SAMPLED_RECORDS) for found in find(later)]
            return lists.dialect_of(sample).FORMAT, lists.read(source)
    raise Refused(
        f"not a known transcript format: from line {first_line} on, it holds no list of messages, "
        "agent log, trajectory or trace"
    )


def _reported(source: Source, stretches: Iterator[Transcript], name: str) -> Iterator[Transcript]:
    """The stretches, checked, and carrying the lines that could not be read."""
    held, bad_lines = None, 0
    try:
        for stretch in finish(stretches):
            if held:
                yield held
            held = stretch
            bad_lines = _note_bad_lines(source, held, bad_lines)
        if held is None:
            raise Refused(f"it holds no conversation, up to line {source.line}")
    except Refused as error:
        raise Refused(f"{name}: {error}") from None
    bad_lines = _note_bad_lines(source, held, bad_lines)
    if bad_lines > _LISTED_BAD_LINES:
        held.warnings.append(
            f"{bad_lines - _LISTED_BAD_LINES} more lines could not be read, and are kept raw"
        )
    if source.cut_off:
        held.warnings.append(f"line {source.cut_off} is cut off; import the file again once it is whole")
    yield held


def _note_bad_lines(source: Source, stretch: Transcript, count: int) -> int:
    while source.bad_lines:
        number, cause, text = source.bad_lines.popleft()
        stretch.raw[f"unread line {number}"] = text
        count += 1
        if count <= _LISTED_BAD_LINES:
            stretch.warnings.append(f"line {number} could not be read, and is kept raw: {cause}")
    return count
