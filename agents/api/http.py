"""JSON in and out of HTTP, for every door."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.errors import Refused
from agents.runtime.authority import Caller


def caller_of(request: HttpRequest) -> Caller:
    """Whom the guard let in."""
    caller: Caller = vars(request)["scope"]["caller"]
    return caller


def key_of(request: HttpRequest) -> str | None:
    return request.META.get("HTTP_IDEMPOTENCY_KEY")


def read_json(request: HttpRequest) -> Any:
    try:
        return jsontext.parse(request.body) if request.body else {}
    except jsontext.BadJson as error:
        raise Refused(f"Bad request body: {error}") from None


def json_response(value: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(jsontext.encode(value), "application/json", status)


def error_response(error: Refused, status: int | None = None) -> HttpResponse:
    body = {"error": str(error)} | ({"errorCode": error.code} if error.code else {})
    return json_response(body, status or error.status)
