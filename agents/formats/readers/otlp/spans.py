"""OTLP's JSON and protobuf encodings as plain spans."""

import base64
import binascii
import math
import re
from collections.abc import Iterable
from typing import Any, TypedDict

from agents.errors import Refused
from agents.formats.readers.values import digest, text_at
from agents.formats.wire.fields import Json, as_list, as_object, as_string

_HEX = re.compile("(?:[0-9a-fA-F]{16}){1,2}")
_INTEGER = re.compile(r"-?[0-9]{1,20}")
_STATUS_ERROR = 2


class Span(TypedDict):
    traceId: str  # Ids are hex.
    spanId: str
    parentSpanId: str  # Empty at a root.
    name: str
    service: str | None
    resource: Json  # Its attributes.
    start: int  # Epoch nanoseconds.
    end: int
    attributes: Json
    dropped: bool  # The SDK left attributes out, as it does past 128 by default.
    events: list[Json]  # Each has a `name` and `attributes`.
    error: str | None


def is_document(value: Any) -> bool:
    """Tempo calls the resource spans batches."""
    if not isinstance(value, dict):
        return False
    return "resourceSpans" in value or any("resource" in as_object(b) for b in as_list(value.get("batches")))


def spans_of(document: Any) -> list[Span]:
    """The spans of an export request in JSON."""
    groups = (
        document.get("resourceSpans", document.get("batches", [])) if isinstance(document, dict) else None
    )
    if not isinstance(groups, list):
        raise Refused("an OTLP document is an object with a list under resourceSpans")
    spans = []
    for group in map(as_object, groups):
        resource = _attributes(as_object(group.get("resource")).get("attributes"))
        for scope in map(
            as_object, as_list(group.get("scopeSpans", group.get("instrumentationLibrarySpans")))
        ):
            spans += [_span(span, resource) for span in as_list(scope.get("spans")) if isinstance(span, dict)]
    return spans


def _span(span: Json, resource: Json) -> Span:
    status = as_object(span.get("status"))
    failed = status.get("code") in (_STATUS_ERROR, "STATUS_CODE_ERROR")
    span_id = _id(span.get("spanId")) or digest(span)[:16]
    return {
        "traceId": _id(span.get("traceId")) or span_id,
        "spanId": span_id,
        "parentSpanId": _id(span.get("parentSpanId")),
        "name": as_string(span.get("name")),
        "service": text_at(resource, "service.name"),
        "resource": resource,
        "start": _nanoseconds(span.get("startTimeUnixNano")),
        "end": _nanoseconds(span.get("endTimeUnixNano")),
        "attributes": _attributes(span.get("attributes")),
        "dropped": bool(_integer(span.get("droppedAttributesCount"))),
        "events": [
            {"name": as_string(event.get("name")), "attributes": _attributes(event.get("attributes"))}
            for event in map(as_object, as_list(span.get("events")))
        ],
        "error": (text_at(status, "message") or "failed") if failed else None,
    }


def _id(value: Any) -> str:
    """The specification wants hex, and protobuf's own JSON gives base64. Any other id is hashed."""
    if not (text := as_string(value)) or _HEX.fullmatch(text):
        return text.lower()
    try:
        decoded = base64.b64decode(text, validate=True)
    except (binascii.Error, ValueError):
        decoded = b""
    return decoded.hex() if len(decoded) in (8, 16) else digest(text)


def _integer(value: Any) -> Any:
    return int(value) if isinstance(value, str) and _INTEGER.fullmatch(value) else value


def _nanoseconds(value: Any) -> int:
    number = _integer(value)
    return int(number) if isinstance(number, int | float) and 0 < number < 2**63 else 0


def _attributes(pairs: Any) -> Json:
    if isinstance(pairs, dict):
        return pairs
    return {as_string(p.get("key")): _value(p.get("value")) for p in as_list(pairs) if isinstance(p, dict)}


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    if "stringValue" in typed:
        return typed["stringValue"]
    kind, value = next(iter(typed.items()), (None, None))
    if kind == "arrayValue":
        return [_value(item) for item in as_list(as_object(value).get("values"))]
    if kind == "kvlistValue":
        return _attributes(as_object(value).get("values"))
    return _integer(value) if kind == "intValue" else value


def spans_of_protobuf(data: bytes) -> list[Span]:
    """The spans of an export request in protobuf."""
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        request = ExportTraceServiceRequest.FromString(data)
    except DecodeError:
        raise Refused("the body is not an OTLP trace request in protobuf") from None
    spans = []
    for group in request.resource_spans:
        resource = _proto_attributes(group.resource.attributes)
        spans += [_proto_span(span, resource) for scope in group.scope_spans for span in scope.spans]
    return spans


def _proto_span(span: Any, resource: Json) -> Span:
    span_id = _id(span.span_id.hex()) or digest(span.SerializeToString().hex())[:16]
    return {
        "traceId": _id(span.trace_id.hex()) or span_id,
        "spanId": span_id,
        "parentSpanId": _id(span.parent_span_id.hex()),
        "name": span.name,
        "service": text_at(resource, "service.name"),
        "resource": resource,
        "start": _nanoseconds(span.start_time_unix_nano),
        "end": _nanoseconds(span.end_time_unix_nano),
        "attributes": _proto_attributes(span.attributes),
        "dropped": span.dropped_attributes_count > 0,
        "events": [{"name": e.name, "attributes": _proto_attributes(e.attributes)} for e in span.events],
        "error": (span.status.message or "failed") if span.status.code == _STATUS_ERROR else None,
    }


def _proto_attributes(pairs: Iterable[Any]) -> Json:
    return {pair.key: pair.value.string_value or _proto_value(pair.value) for pair in pairs}


def _proto_value(typed: Any) -> Any:
    kind = typed.WhichOneof("value")
    value = getattr(typed, kind) if kind else None
    if kind == "array_value":
        return [_proto_value(item) for item in typed.array_value.values]
    if kind == "kvlist_value":
        return _proto_attributes(typed.kvlist_value.values)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
