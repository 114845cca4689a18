"""Fetching a URL that a model chose."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from contextlib import aclosing, suppress
from functools import cache
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from typing_extensions import TypedDict

from agents import config
from agents.errors import Refused
from agents.outbound import addresses

if TYPE_CHECKING:
    import httpx2

_REDIRECTS = 10
_WHOLE_S = 60
_CONNECT_S = 10


class Fetched(TypedDict):
    status: int
    body: str
    headers: dict[str, str]


async def get(url: str, headers: Mapping[str, str], query: Mapping[str, Any]) -> Fetched:
    import httpx2

    try:
        async with asyncio.timeout(_WHOLE_S):
            target = httpx2.URL(url)
            return await _follow(target.copy_merge_params(query) if query else target, dict(headers))
    except TimeoutError:
        raise Refused(f"The request took more than {_WHOLE_S} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise Refused(f"The request failed: {str(error)[:300] or type(error).__name__}") from None


async def _follow(url: "httpx2.URL", headers: dict[str, str]) -> Fetched:
    import httpx2

    for _ in range(_REDIRECTS + 1):
        # No proxy from the environment, which would choose the address in place of the guard. And a client
        # for each hop, so that no connection made for one host is used for another.
        timeout = httpx2.Timeout(None, connect=_CONNECT_S)
        async with (
            httpx2.AsyncClient(verify=_trust(), trust_env=False, timeout=timeout) as client,
            aclosing(await _send(client, url, headers)) as response,
        ):
            if not response.has_redirect_location:
                body = await _read(response)
                return {"status": response.status_code, "body": body, "headers": dict(response.headers)}
        moved = url.join(response.headers["location"])
        if (moved.scheme, moved.netloc) != (url.scheme, url.netloc):
            headers = {}  # Any of them may be a key that was meant for the first host.
        url = moved
    raise Refused(f"The request was redirected more than {_REDIRECTS} times")


async def _send(
    client: "httpx2.AsyncClient", url: "httpx2.URL", headers: dict[str, str]
) -> "httpx2.Response":
    """Connects to the very address that was checked: a second look-up could give another."""
    import httpx2

    request = client.build_request("GET", url, headers=headers)
    request.extensions["sni_hostname"] = url.raw_host.decode()
    *first, last = await _checked_addresses(url)
    for address in first:
        request.url = url.copy_with(host=address)
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            return await client.send(request, stream=True)
    request.url = url.copy_with(host=last)
    return await client.send(request, stream=True)


async def _checked_addresses(url: "httpx2.URL") -> list[str]:
    port = url.port or (443 if url.scheme == "https" else 80)
    if url.scheme not in ("http", "https") or not url.host or not 0 < port < 2**16:
        raise Refused("url must be http://HOST/... or https://HOST/..., with a valid port", field="url")
    host = url.raw_host.decode()
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError as error:
        raise Refused(f"Cannot find the host {host[:200]}: {error.strerror}", field="url") from None
    resolved = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    allow = config.settings().http.allow
    if not all(addresses.is_allowed(allow, host, port, ip_address(address)) for address in resolved):
        remedy = "The operator can add it to allow under [http] in venue.toml."
        raise Refused(
            f"{url.netloc.decode()} is a private or local address, which is refused. {remedy}", field="url"
        )
    return resolved


async def _read(response: "httpx2.Response") -> str:
    megabytes = config.settings().http.response_mb
    body = bytearray()
    async for chunk in response.aiter_bytes():  # Counted once decompressed.
        body += chunk
        if len(body) > megabytes * 2**20:
            raise Refused(
                f"The response is over the limit of {megabytes} MB (http.response_mb in venue.toml)"
            )
    return body.decode(response.encoding or "utf-8", errors="replace")


@cache
def _trust() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
