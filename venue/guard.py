"""The one guard on every route: host, origin, then token. Anything not listed here needs a token."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.utils.decorators import async_only_middleware

from agents.api.http import error_response
from agents.errors import Forbidden, Refused
from agents.runtime.authority import OWNER, Caller
from agents.store import proxy_keys, users
from agents.store.threads import db
from venue import attempts

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

_PUBLIC = ("/api/v1/status", "/static/")
_KEYED = "/v1/traces"  # Its view also takes a proxy key, and checks that itself.
_PROGRAMS = ("/api/", "/mcp", "/v1/")  # Refused as JSON rather than with the sign-in page.
_COOKIE_AGE = 30 * 24 * 3600

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@async_only_middleware
def guard(get_response: Handler) -> Handler:
    async def guarded(request: HttpRequest) -> HttpResponseBase:
        try:
            check_source(request)
            response = await _authenticate(request) or await get_response(request)
        except Refused as refusal:
            response = error_response(refusal)
        for name, value in _HEADERS.items():
            response.setdefault(name, value)
        return response

    return guarded


def check_source(request: HttpRequest) -> None:
    """Keeps out other sites' pages, whether they rebind a name to this address or post to it."""
    try:
        host = request.get_host()
    except DisallowedHost:
        raise Forbidden("This host name is not allowed. Add it to allowed_hosts in venue.toml.") from None
    if request.headers.get("Origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
        raise Forbidden("Requests from another origin are refused")


async def _authenticate(request: HttpRequest) -> HttpResponseBase | None:
    """Notes the caller on the request, or returns the response that turns them away."""
    if request.path.startswith(_PUBLIC):
        return None
    if request.path == "/" and "token" in request.GET:
        return await _sign_in(request, request.GET["token"].strip())
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        caller = await _caller_for(request, bearer.strip())
    else:
        caller = await _caller_for(request, _cookie_token(request))
    vars(request)["caller"] = caller
    return None if caller or request.path.startswith(_KEYED) else _unauthorized(request)


async def _caller_for(request: HttpRequest, token: str) -> Caller | None:
    if settings.VENUE_NO_AUTH:
        return OWNER
    if not token or token.startswith(proxy_keys.PREFIX):
        return None
    address = request.META.get("REMOTE_ADDR", "")
    attempts.check(address)
    if users.is_owner_token(token):
        return OWNER
    if name := await db(users.name_for, token):
        return Caller(name)
    attempts.note_wrong(address, token)
    return None


def _cookie_name(request: HttpRequest) -> str:
    """Browsers share cookies between ports, so each Venue on a host needs a name of its own."""
    return f"venue_{urlsplit('//' + request.get_host()).port or 0}"


def _cookie_token(request: HttpRequest) -> str:
    # Browsers name the origin of every unsafe request, and it has been checked. That stops CSRF.
    proven = request.method in ("GET", "HEAD") or "Origin" in request.headers
    return request.COOKIES.get(_cookie_name(request), "") if proven else ""


async def _sign_in(request: HttpRequest, token: str) -> HttpResponseBase:
    # Or any site could lock its visitor out, with images whose addresses hold wrong tokens.
    embedded = request.headers.get("Sec-Fetch-Dest", "document") != "document"
    if embedded or not await _caller_for(request, token):
        return _unauthorized(request, wrong_token=True)
    response = HttpResponseRedirect("/")
    response.set_cookie(
        _cookie_name(request), token, _COOKIE_AGE, secure=request.is_secure(), httponly=True, samesite="Lax"
    )
    return response


def _unauthorized(request: HttpRequest, wrong_token: bool = False) -> HttpResponseBase:
    if request.path.startswith(_PROGRAMS):
        response = error_response(Refused("A valid token is required: Authorization: Bearer TOKEN"), 401)
    else:
        response = render(request, "sign_in.html", {"wrong_token": wrong_token}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response
