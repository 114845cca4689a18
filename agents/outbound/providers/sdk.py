"""The official SDKs as transport: their authentication, retries and back-off, around bytes that we wrote.

Their typed methods are passed over, because those walk every field of a request and of each event.
"""

import asyncio
import importlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from agents.outbound.providers import failures
from agents.outbound.providers.endpoint import Endpoint

if TYPE_CHECKING:
    import httpx2

_CONNECT_S = 5.0
_RAW_STREAM = {"X-Stainless-Raw-Response": "stream"}  # What `with_streaming_response` sets.

# Connections belong to the loop that opened them.
_clients: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[Endpoint, "asyncio.Future[Any]"]]
_clients = WeakKeyDictionary()


def _sdk(endpoint: Endpoint) -> ModuleType:
    return importlib.import_module("anthropic" if endpoint.format == "anthropic" else "openai")


async def client_for(endpoint: Endpoint) -> Any:
    """Made once, in a thread: importing an SDK takes about a second."""
    failures.check(endpoint)
    loop = asyncio.get_running_loop()
    clients = _clients.setdefault(loop, {})
    if endpoint not in clients:
        clients[endpoint] = loop.run_in_executor(None, _new_client, endpoint)
    return await asyncio.shield(clients[endpoint])


def _new_client(endpoint: Endpoint) -> Any:
    import httpx2

    sdk = _sdk(endpoint)
    # Each waiting agent holds a connection, so a cap would stall the rest. A redirect is not followed,
    # since it would carry the prompt to a server that the operator never named.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    http = sdk.DefaultAsyncHttpxClient(limits=limits, follow_redirects=False)
    make = sdk.AsyncAnthropic if endpoint.format == "anthropic" else sdk.AsyncOpenAI
    return make(
        api_key=endpoint.key or "none",  # Or the SDK would take the vendor's key from the environment.
        base_url=endpoint.url,
        timeout=httpx2.Timeout(None, connect=_CONNECT_S),
        http_client=http,
    )


def _headers(endpoint: Endpoint) -> dict[str, Any]:
    omit = _sdk(endpoint).Omit()
    headers: dict[str, Any] = {}
    if not endpoint.url_env:
        # The SDKs add these from the environment, where they are meant for the vendor alone.
        lines = [os.environ.get(f"{vendor}_CUSTOM_HEADERS", "") for vendor in ("OPENAI", "ANTHROPIC")]
        names = [line.partition(":")[0].strip() for line in "\n".join(lines).split("\n") if ":" in line]
        headers = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project", *names), omit)
    headers["Authorization"] = f"Bearer {endpoint.key}" if endpoint.key else omit
    if endpoint.key and endpoint.format == "anthropic":
        headers["X-Api-Key"] = endpoint.key  # Compatible servers may know only this older header.
    return headers | _RAW_STREAM


@asynccontextmanager
async def send(
    endpoint: Endpoint, path: str, body: bytes | None, *, retries: int | None, headers: dict[str, str]
) -> AsyncIterator["httpx2.Response"]:
    """POST the body, or GET without one. Gives a successful response, unread, or raises ModelFailed."""
    client = await client_for(endpoint)
    import httpx2

    sdk = _sdk(endpoint)
    options: dict[str, Any] = {"headers": _headers(endpoint) | headers}
    if retries is not None:
        options["max_retries"] = retries
    try:
        if body is None:
            response = await client.get(path, cast_to=httpx2.Response, options=options)
        else:
            response = await client.post(path, cast_to=httpx2.Response, content=body, options=options)
    # The SDK's error is never chained: it holds the request, and with that the key.
    except sdk.APIStatusError as error:
        raise failures.refusal(endpoint, error.status_code, error.response.content) from None
    except (sdk.APIConnectionError, httpx2.HTTPError) as error:
        raise failures.unreachable(endpoint, str(error.__cause__ or error)) from None
    try:
        yield response
    except (sdk.APIConnectionError, httpx2.HTTPError) as error:
        reason = str(error.__cause__ or error)
        raise failures.failure(endpoint, "broke off its reply", "Try again", reason) from None
    finally:
        await response.aclose()
