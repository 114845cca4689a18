"""Spans as the Python SDK prints them, with its ConsoleSpanExporter or `to_json`."""

from datetime import datetime
from typing import Any

from agents.formats.readers.values import object_at, text_at
from agents.formats.wire.fields import Json, as_object

_USUAL_LIMIT = 128  # Of attributes. A printed span does not say whether any were dropped.


def is_printed_span(value: Any) -> bool:
    return isinstance(value, dict) and "attributes" in value and "span_id" in as_object(value.get("context"))


def as_document(printed: Json) -> Json:
    context, status = object_at(printed, "context"), object_at(printed, "status")
    span = {
        **printed,
        "traceId": _id(context, "trace_id"),
        "spanId": _id(context, "span_id"),
        "parentSpanId": _id(printed, "parent_id"),
        "startTimeUnixNano": _nanoseconds(printed.get("start_time")),
        "endTimeUnixNano": _nanoseconds(printed.get("end_time")),
        "droppedAttributesCount": len(object_at(printed, "attributes")) == _USUAL_LIMIT,
        "status": {"code": f"STATUS_CODE_{status.get('status_code')}", "message": status.get("description")},
    }
    return {"resourceSpans": [{"resource": printed.get("resource"), "scopeSpans": [{"spans": [span]}]}]}


def _id(holder: Json, key: str) -> str:
    return (text_at(holder, key) or "").removeprefix("0x")


def _nanoseconds(text: Any) -> int:
    try:
        return round(datetime.fromisoformat(text).timestamp() * 1_000_000) * 1000
    except (TypeError, ValueError, OverflowError):
        return 0
