"""Everything under /proxy/KEY/ROUTE/: model calls are recorded, and the rest passes through."""

import re
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

from agents import config, jsontext
from agents.errors import Forbidden, Refused
from agents.formats.wire import Codec
from agents.models.proxy import ProxyKey
from agents.proxy import upstream
from agents.proxy.client import Client, HungUp
from agents.proxy.exchange import Exchange
from agents.runtime.recording import backlog, connecting, recorder
from agents.store import proxy_keys
from agents.store.threads import db

_PATH = re.compile(r"/proxy/(?P<key>[\w-]+)/(?P<route>[a-z-]+)(?P<rest>/.*)?", re.ASCII)
_FREE = ("/count_tokens", "/input_tokens")  # What a replay may still ask of a provider, besides a GET.


async def serve(client: Client) -> None:
    """The host and the origin have been checked."""
    try:
        await _route(client)
    except HungUp:
        pass
    except Refused as refusal:
        await client.refuse(refusal.status, str(refusal))


async def _route(client: Client) -> None:
    match = _PATH.fullmatch(client.path)
    backlog.note_traffic()
    found = await db(proxy_keys.find, match["key"]) if match else None
    if match is None or found is None:
        return await client.refuse(401, "this proxy URL is unknown, or its run has ended")
    key, has_breakpoint = found
    if match["route"] == connecting.PING:
        await backlog.caught_up()
        return await client.respond(200, [("content-type", "application/json")], jsontext.encode(key.run))
    if client.headers.get("upgrade", "").lower() == "websocket":
        return await client.refuse(426, "a WebSocket cannot be recorded. Send the call over HTTP.")
    if {".", ".."} & set(re.split(r"[/\\]", unquote(match["rest"] or ""))):
        raise Refused("a path may not climb out of the provider's base URL")
    url = connecting.upstream(key, match["route"], match["rest"] or "") + (
        client.query and f"?{client.query}"
    )
    chunks = await client.read()
    if codec := client.codec:
        backlog.note_traffic()
        call = _model_call(client, key, codec, chunks)
        return await Exchange(client, call, url, chunks, has_breakpoint or bool(key.replay)).run()
    if key.replay and not key.replay["live"] and client.method != "GET" and not client.path.endswith(_FREE):
        raise Forbidden(f"a replay has no recording of {match['rest']}, and does not call the provider")
    return await _pass_through(client, url, chunks)


def _model_call(client: Client, key: ProxyKey, codec: Codec, chunks: list[bytes]) -> recorder.ModelCall:
    headers = client.headers
    keys = (headers.get(name, "").rpartition(" ")[2] for name in ("authorization", "x-api-key", "api-key"))
    name = headers.get("x-venue-session", "").encode("latin-1").decode(errors="replace").strip()
    return recorder.ModelCall(
        key,
        codec,
        partial(client.decoded, chunks, config.settings().limits.body_mb * 2**20),
        size=sum(map(len, chunks)),
        name=name[:200] or None,
        secret=tuple(text for text in keys if len(text) >= 8),
    )


async def _pass_through(client: Client, url: str, chunks: list[bytes]) -> None:
    with suppress(upstream.Failure):
        async with client.present(), upstream.send(client, url, chunks, None) as response:
            await client.begin(response.status_code, upstream.headers_of(response))
            async for piece in response.aiter_raw():
                await client.write(piece)
        return await client.write(b"", more=False)
    return await client.cut()
