"""Passing one HTTP request through the official SDK's server.

The SDK judges the envelope: versions, headers, methods and errors. A tool's arguments and result go
around it, because its JSON library refuses lone surrogates and is slow on a prompt of many megabytes.
"""

import asyncio
import logging
from dataclasses import dataclass
from functools import cache
from typing import Any

import mcp_types as types
from django.http import HttpRequest, HttpResponse
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from agents import __version__, jsontext
from agents.api.http import json_response
from agents.api.mcp import Endpoint
from agents.errors import INTERNAL_ERROR, Refused

logger = logging.getLogger(__name__)

_STREAM = "text/event-stream"


@dataclass
class _Exchange:
    request: HttpRequest
    arguments: Any = None
    result: dict[str, Any] | None = None


async def answer(endpoint: Endpoint, request: HttpRequest) -> HttpResponse:
    exchange = _Exchange(request)
    try:
        body = _without_arguments(exchange) if request.method == "POST" else b""
    except jsontext.BadJson as error:
        fault = {"code": types.PARSE_ERROR, "message": f"Parse error: {error}"}
        return json_response({"jsonrpc": "2.0", "id": None, "error": fault}, 400)
    response = await _through_sdk(_server(endpoint), exchange, body)
    if exchange.result is not None:
        message = jsontext.loads(response.content)
        message["result"] |= exchange.result
        response.content = jsontext.encode(message)
    if response.content and response.status_code == 200 and _takes_only_a_stream(request):
        response.content = b"event: message\ndata: " + response.content + b"\n\n"
        response["Content-Type"] = _STREAM
    return response


def _without_arguments(exchange: _Exchange) -> bytes:
    message = jsontext.parse(exchange.request.body)
    params = message.get("params") if isinstance(message, dict) else None
    if isinstance(params, dict) and isinstance(params.get("arguments"), dict):
        exchange.arguments, params["arguments"] = params["arguments"], {}
    return jsontext.encode(jsontext.well_formed(message))


def _takes_only_a_stream(request: HttpRequest) -> bool:
    return request.accepts(_STREAM) and not request.accepts("application/json")


async def _through_sdk(server: Server[Any], exchange: _Exchange, body: bytes) -> HttpResponse:
    scope = vars(exchange.request)["scope"]
    headers = [header for header in scope["headers"] if header[0] not in (b"accept", b"content-length")]
    headers.append((b"accept", f"application/json, {_STREAM}".encode()))
    # After the body, `receive` must block: the SDK takes any further message for a client hanging up.
    inbox: asyncio.Queue[Any] = asyncio.Queue()
    inbox.put_nowait({"type": "http.request", "body": body})
    response = HttpResponse()

    async def send(message: Any) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            if name != b"content-length":
                response[name.decode()] = value.decode()
        response.write(message.get("body", b""))

    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request({**scope, "headers": headers, "exchange": exchange}, inbox.get, send)
    return response


@cache
def _server(endpoint: Endpoint) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, endpoint.tools().values())))

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in endpoint.tools():
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name[:200]}")
        exchange: _Exchange = context.request.scope["exchange"]
        try:
            exchange.result = _result(
                await endpoint.call(exchange.request, params.name, exchange.arguments or {})
            )
        except Refused as refusal:
            exchange.result = _result(str(refusal), failed=True)
        except Exception:
            logger.exception("%s failed", params.name)
            exchange.result = _result(INTERNAL_ERROR, failed=True)
        return types.CallToolResult(content=[])

    return Server(
        "venue",
        version=__version__,
        instructions=endpoint.instructions,
        get_tool_input_schema=lambda name: endpoint.tools().get(name, {}).get("inputSchema"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _result(output: Any, failed: bool = False) -> dict[str, Any]:
    """Clients refuse lone surrogates too, so only the JSON text, which escapes them, keeps them."""
    result = {"content": [{"type": "text", "text": jsontext.as_text(output)}], "isError": failed}
    if isinstance(output, dict):
        result["structuredContent"] = output
    well_formed: dict[str, Any] = jsontext.well_formed(result)
    return well_formed
