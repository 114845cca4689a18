"""The one guard on every route: host, origin, then token. It judges the headers, before any body is read."""

import io
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost, TooManyFieldsSent
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.request import split_domain_port
from django.shortcuts import render

from agents.api.http import error_response
from agents.errors import Forbidden, Refused
from agents.runtime.authority import OWNER, Caller
from agents.store import proxy_keys, users
from agents.store.threads import db
from venue import attempts

HEADERS = {
    b"Content-Security-Policy": (
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
        b" form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    b"X-Content-Type-Options": b"nosniff",
    b"Referrer-Policy": b"same-origin",
    b"Cross-Origin-Opener-Policy": b"same-origin",
    b"Cross-Origin-Resource-Policy": b"same-origin",
    b"Cache-Control": b"no-store",
}

_TRACES = "/v1/traces"  # Besides the proxy, the only route that takes a proxy key.
_PROGRAMS = ("/api/", "/mcp", "/v1/")  # Refused as JSON rather than with the sign-in page.
_COOKIE_AGE = 30 * 24 * 3600


def check_source(scope: Any) -> ASGIRequest:
    """Keeps out other sites' pages, whether they rebind a name to this address, post to it or embed it.

    Returns the request without its body."""
    try:
        request = ASGIRequest(scope, io.BytesIO())
        host = request.get_host()
    except DisallowedHost:
        raise Forbidden("This host name is not allowed. Add it to allowed_hosts in venue.toml.") from None
    except (LookupError, ValueError):
        raise Refused("The query or the Content-Type header is in no known encoding") from None
    meta = request.META
    foreign = meta.get("HTTP_ORIGIN", f"http://{host}") not in (f"http://{host}", f"https://{host}")
    # An image or a script names no origin, and one on another port of this host is sent the cookie.
    embedded = _from_elsewhere(request) and meta.get("HTTP_SEC_FETCH_DEST") != "document"
    if foreign or (embedded and "HTTP_AUTHORIZATION" not in meta):
        raise Forbidden("Requests from another origin are refused")
    return request


async def turn_away(request: ASGIRequest) -> HttpResponse | None:
    """The response for a request that goes no further. For any other, its scope is told who sent it."""
    path, scope = request.path, vars(request)["scope"]
    if _is_public(request):
        return None
    if path == "/" and (token := _offered_token(request)) is not None:
        return await _sign_in(request, token)
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else _cookie_token(request)
    if path == _TRACES and token.startswith(proxy_keys.PREFIX):
        scope["agent"] = await db(proxy_keys.agent_for, token)
    scope["caller"] = await _caller_for(request, token)
    if not (scope["caller"] or scope.get("agent")):
        return _unauthorized(request)
    if request.content_type == "multipart/form-data":
        return error_response(Refused("Send the file itself as the body, as with curl --data-binary @FILE"))
    return None


def _is_public(request: HttpRequest) -> bool:
    """Never with a body, which Django would store."""
    if request.META.get("CONTENT_LENGTH", "0") != "0" or "HTTP_TRANSFER_ENCODING" in request.META:
        return False
    return request.path == "/api/v1/status" or request.path.startswith("/static/")


def _from_elsewhere(request: HttpRequest) -> bool:
    return request.META.get("HTTP_SEC_FETCH_SITE") in ("cross-site", "same-site")


def _offered_token(request: HttpRequest) -> str | None:
    try:
        return request.GET["token"].strip() if "token" in request.GET else None
    except TooManyFieldsSent:
        return None


async def _caller_for(request: HttpRequest, token: str) -> Caller | None:
    if settings.VENUE_NO_AUTH:
        return OWNER
    if not token or token.startswith(proxy_keys.PREFIX):
        return None
    address = request.META.get("REMOTE_ADDR", "")
    if attempts.is_guessable(token):
        attempts.check(address)
    if users.is_owner_token(token):
        return OWNER
    if name := await db(users.name_for, token):
        return Caller(name)
    attempts.check(address)
    attempts.note_wrong(address, token)
    return None


def _cookie_name(request: HttpRequest) -> str:
    """Browsers share cookies between ports, so each Venue on a host needs a name of its own. With the
    prefix, no sibling domain can set it."""
    port = split_domain_port(request.get_host())[1]
    return f"{'__Host-' if request.is_secure() else ''}venue_{port or 0}"


def _cookie_token(request: HttpRequest) -> str:
    # Browsers name the origin of every unsafe request, and it has been checked. That stops CSRF.
    proven = request.method in ("GET", "HEAD") or "HTTP_ORIGIN" in request.META
    return request.COOKIES.get(_cookie_name(request), "") if proven else ""


async def _sign_in(request: HttpRequest, token: str) -> HttpResponse:
    if not (caller := await _caller_for(request, token)):
        return _unauthorized(request, wrong_token=True)
    # Or a link on another site could have its visitor import their transcripts into someone else's account.
    if _from_elsewhere(request) and await _caller_for(request, _cookie_token(request)) not in (None, caller):
        return _unauthorized(request)
    response = HttpResponseRedirect("/")
    response.set_cookie(
        _cookie_name(request), token, _COOKIE_AGE, secure=request.is_secure(), httponly=True, samesite="Lax"
    )
    return response


def _unauthorized(request: HttpRequest, wrong_token: bool = False) -> HttpResponse:
    if request.path == _TRACES:
        remedy = 'Set OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20KEY", with a token or a proxy key'
        response = error_response(Refused(remedy), 401)
    elif request.path.startswith(_PROGRAMS):
        response = error_response(Refused("A valid token is required: Authorization: Bearer TOKEN"), 401)
    else:
        response = render(request, "sign_in.html", {"wrong_token": wrong_token}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response
