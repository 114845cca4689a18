"""The provider's end of a request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import cache

import httpx2

from agents.proxy.client import Client
from agents.runtime.recording.replies import Answer

Failure = httpx2.RequestError

# What belongs to one connection, and what the server on each side writes itself.
_HOP = ("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "proxy-authorization")
_NOT_SENT = frozenset((*_HOP, "host", "content-length", "accept-encoding", "expect", "x-venue-session"))
_NOT_RETURNED = frozenset((*_HOP, "date", "server", "alt-svc"))
_FRAMING = ("content-length", "content-encoding")


@cache
def _http() -> httpx2.AsyncClient:
    # The client's own timeout is the only one, as it would be without Venue.
    return httpx2.AsyncClient(
        timeout=None, limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    )


@asynccontextmanager
async def send(
    client: Client, url: str, chunks: list[bytes], edited: bytes | None
) -> AsyncIterator[httpx2.Response]:
    chunks = chunks if edited is None else [edited]
    headers = [
        (name, value)
        for name, value in client.pairs
        if name not in _NOT_SENT
        and not (name == "content-encoding" and edited is not None)
        and not (name == "cookie" and "venue_" in value)  # A browser's sign-in to Venue.
    ]
    headers.append(("accept-encoding", "identity"))
    if (size := sum(map(len, chunks))) or client.method in ("POST", "PUT", "PATCH"):
        headers.append(("content-length", str(size)))

    async def content() -> AsyncIterator[bytes]:
        for chunk in chunks:
            yield chunk

    encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
    request = httpx2.Request(client.method, url, headers=encoded, content=content() if size else None)
    response = await _http().send(request, stream=True, auth=httpx2.Auth())  # Not even a password in the URL.
    try:
        yield response
    finally:
        await response.aclose()


def headers_of(response: httpx2.Response) -> list[tuple[str, str]]:
    pairs = (
        (name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in response.headers.raw
    )
    return [pair for pair in pairs if pair[0] not in _NOT_RETURNED]


def unframed(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [pair for pair in headers if pair[0] not in _FRAMING]


def decoded(answer: Answer) -> Answer:
    """A provider may compress although it was asked not to."""
    body = answer.body
    if encoding := [pair for pair in answer.headers if pair[0] == "content-encoding"]:
        with suppress(httpx2.DecodingError):
            body = httpx2.Response(200, headers=encoding, content=body).content
    return replace(answer, headers=unframed(answer.headers), body=body)


def explain(failure: Failure, answered: bool) -> str:
    """Without the URL, which may hold a gateway's key."""
    what = "The provider's response broke off" if answered else "The provider could not be reached"
    return f"{what} ({type(failure).__name__})"
