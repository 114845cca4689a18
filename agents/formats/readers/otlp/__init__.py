"""OpenTelemetry traces, in the OpenInference and GenAI conventions: from files, and for the receiver."""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from agents.errors import Refused
from agents.formats.finishing import finish
from agents.formats.readers.otlp.console import as_document, is_printed_span
from agents.formats.readers.otlp.conventions import step_of
from agents.formats.readers.otlp.spans import Span, is_document, spans_of, spans_of_protobuf
from agents.formats.readers.otlp.ties import ties_of
from agents.formats.readers.traces.gathering import gathered
from agents.formats.readers.traces.stitching import stitch
from agents.formats.source import Source
from agents.formats.transcript import Transcript
from agents.formats.wire.fields import as_list

__all__ = [
    "FORMAT",
    "Span",
    "read",
    "recognises",
    "spans_of",
    "spans_of_protobuf",
    "ties_of",
    "transcripts_of",
]

FORMAT = "otlp"


def transcripts_of(spans: Iterable[Span]) -> list[Transcript]:
    """The conversations in these spans, which may be in any order and come twice."""
    return list(finish(stitch(map(step_of, spans))))


def recognises(record: Any) -> bool:
    return any(is_document(first) or is_printed_span(first) for first in as_list(record)[:1])


def read(source: Source) -> Iterator[Transcript]:
    found = False
    for spans in gathered(source, _spans_in, itemgetter("traceId"), ties_of):
        for transcript in stitch(map(step_of, spans)):
            found = True
            yield transcript
    if not found:
        raise Refused("none of its spans is a model call or a tool in the OpenInference or GenAI conventions")


def _spans_in(record: Any) -> list[Span] | None:
    if not recognises(record):
        return None
    documents = (as_document(item) if is_printed_span(item) else item for item in as_list(record))
    return [span for document in filter(is_document, documents) for span in spans_of(document)]
