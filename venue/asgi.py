"""The ASGI entry: Django, with a lifespan and a limit on request bodies."""

import io
import logging
import os
from collections.abc import Awaitable, Callable
from typing import Any

from django.core.asgi import get_asgi_application
from django.core.handlers.asgi import ASGIRequest
from django.core.signals import request_started
from django.db import close_old_connections, reset_queries

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venue.settings")
_django = get_asgi_application()

# These are synchronous, so each would start a thread for every request and hold it while that waits.
request_started.disconnect(reset_queries)
request_started.disconnect(close_old_connections)

from agents import config, jsontext  # noqa: E402 (these need Django to be set up)
from agents.api import monitoring  # noqa: E402
from agents.errors import Refused, TooLarge  # noqa: E402
from agents.proxy import app as proxy  # noqa: E402
from agents.proxy.client import Client  # noqa: E402
from agents.runtime import lifecycle  # noqa: E402
from agents.runtime.recording import backlog  # noqa: E402
from agents.store import faults  # noqa: E402
from venue import guard  # noqa: E402

# Codex tries a WebSocket on every run and is told 426. uvicorn's advice to install one would mislead.
logging.getLogger("uvicorn.error").addFilter(
    lambda record: not str(record.msg).startswith(("Unsupported upgrade", "No supported WebSocket"))
)

Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]

_IMPORTS = ("/api/v1/import", "/import/")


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
        await _within_limit(scope, receive, monitoring.counted(scope["path"], send))


async def _proxy(scope: Any, receive: Receive, send: Send) -> None:
    client = Client(scope, receive, send)
    try:
        guard.check_source(ASGIRequest(scope, io.BytesIO()))
    except Refused as refusal:
        await client.refuse(refusal.status, str(refusal))
    else:
        await proxy.serve(client)


async def _within_limit(scope: Any, receive: Receive, send: Send) -> None:
    """Django reads a whole body before any middleware sees it, so the limit has to be here."""
    name = "import_mb" if scope["path"] in _IMPORTS else "body_mb"
    megabytes = getattr(config.settings().limits, name)
    declared, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0

    async def counted() -> Any:
        nonlocal received
        if max(declared, received) > megabytes * 2**20:
            raise TooLarge(
                f"The request body is over the limit of {megabytes} MB (limits.{name} in venue.toml)"
            )
        message = await receive()
        received += len(message.get("body", b"")) if message.get("more_body") else 0
        return message

    try:
        with faults.explained():  # Django spools a large body to the disk.
            if scope["path"].startswith("/proxy/"):
                await _proxy(scope, counted, send)
            else:
                await backlog.caught_up(0.1)  # So that whoever made a call finds it recorded.
                await _django(scope, counted, send)
    except Refused as refusal:
        headers = [(b"content-type", b"application/json"), (b"connection", b"close")]
        await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
        await send({"type": "http.response.body", "body": jsontext.encode({"error": str(refusal)})})
