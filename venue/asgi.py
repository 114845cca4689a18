"""The ASGI entry: the lifespan, then for each request the guard, the limit on its body, and its door."""

import logging
import os
from collections.abc import Awaitable
from functools import lru_cache
from typing import Any

import django
from django.core.handlers.asgi import ASGIHandler
from django.core.signals import request_started
from django.db import close_old_connections, reset_queries
from django.http import HttpRequest
from django.urls import ResolverMatch, resolve

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venue.settings")
django.setup(set_prefix=False)

# These are synchronous, so each would start a thread for every request and hold it while that waits.
request_started.disconnect(reset_queries)
request_started.disconnect(close_old_connections)

from agents import config  # noqa: E402 (these need Django to be set up)
from agents.api import monitoring  # noqa: E402
from agents.api.http import error_response  # noqa: E402
from agents.errors import Refused, TooLarge  # noqa: E402
from agents.proxy import app as proxy  # noqa: E402
from agents.proxy.client import Client, Receive, Send  # noqa: E402
from agents.runtime import lifecycle  # noqa: E402
from agents.runtime.recording import backlog  # noqa: E402
from agents.store import faults  # noqa: E402
from venue import guard  # noqa: E402

# Codex tries a WebSocket on every run and is told 426. uvicorn's advice to install one would mislead.
logging.getLogger("uvicorn.error").addFilter(
    lambda record: not str(record.msg).startswith(("Unsupported upgrade", "No supported WebSocket"))
)


_IMPORTS = ("/api/v1/import", "/import/")
_resolve = lru_cache(256)(resolve)  # Django tries some two hundred patterns in turn.


class _Django(ASGIHandler):
    chunk_size = 2**20

    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        request.resolver_match = _resolve(request.path_info)
        return request.resolver_match


_django = _Django()


async def application(scope: Any, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await receive()
        async with lifecycle.serving():
            await send({"type": "lifespan.startup.complete"})
            await receive()
            await backlog.caught_up()
        await send({"type": "lifespan.shutdown.complete"})
    else:
        # ASGI has no word for dropping a connection, which the proxy must do when its provider does.
        scope["drop"] = lambda: send.__self__.transport.close()  # type: ignore[attr-defined]
        door = _proxy if scope["path"].startswith("/proxy/") else _guarded
        await door(scope, _within_limit(scope, receive), monitoring.counted(scope["path"], send))


async def _proxy(scope: Any, receive: Receive, send: Send) -> None:
    client = Client(scope, receive, send)
    try:
        guard.check_source(scope)
    except Refused as refusal:
        await client.refuse(refusal.status, str(refusal))
    else:
        await proxy.serve(client)


async def _guarded(scope: Any, receive: Receive, send: Send) -> None:
    """Django spools a whole body to the disk before any middleware sees it, so the guard stands here."""

    def with_headers(message: Any) -> Awaitable[None]:
        if "headers" in message:
            own = {name for name, _ in message["headers"]}
            message["headers"] += [header for header in guard.HEADERS.items() if header[0] not in own]
        return send(message)

    try:
        with faults.explained():
            if not (response := await guard.turn_away(guard.check_source(scope))):
                await backlog.caught_up(0.1)  # So that whoever made a call finds it recorded.
                # Calling the handler itself would start a thread for each request, only to close it.
                await _django.handle(scope, receive, with_headers)
                return
    except Refused as refusal:
        response = error_response(refusal)
        response["Connection"] = "close"
    await _django.send_response(response, with_headers)


def _within_limit(scope: Any, receive: Receive) -> Receive:
    name = "import_mb" if scope["path"] in _IMPORTS else "body_mb"
    megabytes = getattr(config.settings().limits, name)
    declared, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0

    async def counted() -> Any:
        nonlocal received
        if declared <= megabytes * 2**20:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= megabytes * 2**20:
                return message
        raise TooLarge(f"The request body is over the limit of {megabytes} MB (limits.{name} in venue.toml)")

    return counted
