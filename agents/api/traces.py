"""OTLP over HTTP: https://opentelemetry.io/docs/specs/otlp/#otlphttp"""

import zlib

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed

from agents import config, jsontext
from agents.api.http import caller_of, json_response
from agents.errors import Refused, TooLarge
from agents.runtime import traces
from agents.store.threads import db

_PROTOBUF = "application/x-protobuf"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class _Unsupported(Refused):
    status = 415


async def receive(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    is_protobuf = "protobuf" in (request.content_type or "")
    try:
        with traces.arriving():
            await db(_accept, request, is_protobuf)
    except Refused as refusal:
        return _failure(refusal, is_protobuf)
    # An export response with no field set means that every span was accepted.
    return HttpResponse(b"", _PROTOBUF) if is_protobuf else HttpResponse(b"{}", "application/json")


def _failure(refusal: Refused, is_protobuf: bool) -> HttpResponse:
    """Exporters log the message of a Status in their own encoding. `error` is as on Venue's other routes."""
    from google.rpc.status_pb2 import Status

    message = jsontext.printable(str(refusal))
    if is_protobuf:
        return HttpResponse(Status(message=message).SerializeToString(), _PROTOBUF, refusal.status)
    return json_response({"message": message, "error": message}, refusal.status)


def _accept(request: HttpRequest, is_protobuf: bool) -> None:
    from agents.formats.readers import otlp

    sender = vars(request)["scope"].get("agent") or caller_of(request).user  # A proxy key names its agent.
    body = _decoded(request)
    traces.receive(otlp.spans_of_protobuf(body) if is_protobuf else otlp.spans_of(_parsed(body)), sender)


def _decoded(request: HttpRequest) -> bytes:
    encoding = request.headers.get("Content-Encoding", "identity").strip().lower()
    if encoding == "identity":
        return request.body
    if encoding not in ("gzip", "deflate"):
        raise _Unsupported(f"Content-Encoding must be gzip or deflate, not {encoding[:40]}")
    megabytes = config.settings().limits.body_mb
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = inflater.decompress(request.body, megabytes * 2**20 + 1)
    except zlib.error as error:
        raise Refused(f"The body is not {encoding} data: {error}") from None
    if len(body) > megabytes * 2**20:
        raise TooLarge(f"The body unpacks to over the limit of {megabytes} MB (limits.body_mb in venue.toml)")
    if not inflater.eof or inflater.unused_data:
        raise Refused(f"The body must be one whole {encoding} stream")
    return body


def _parsed(body: bytes) -> object:
    try:
        return jsontext.parse(body)
    except jsontext.BadJson as error:
        raise Refused(f"The body is {error}. For protobuf, send Content-Type: {_PROTOBUF}") from None
