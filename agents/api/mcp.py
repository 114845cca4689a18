"""The MCP door: every operation as a tool on /mcp, and the view that any other endpoint is served by."""

import asyncio
import importlib
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI

from agents.api.http import caller_of
from agents.runtime import execute
from agents.runtime.registry import OPERATIONS

PATIENCE_S = 120

api = NinjaAPI(urls_namespace="mcp", openapi_url=None)


@dataclass(frozen=True, eq=False)
class Endpoint:
    instructions: str
    tools: Callable[[], Mapping[str, dict[str, Any]]]  # By name, each as `tools/list` gives it.
    # Given the request, a listed tool's name and its arguments. A Refused becomes a tool error.
    call: Callable[[HttpRequest, str, dict[str, Any]], Awaitable[Any]]


def serve(route: str, endpoint: Endpoint) -> None:
    @api.api_operation(["POST", "GET", "DELETE"], route, url_name=route.replace("/", "-").strip("-"))
    async def view(request: HttpRequest) -> HttpResponse:
        if "agents.api.mcp_bridge" not in sys.modules:  # The SDK takes a second to import.
            await asyncio.to_thread(importlib.import_module, "agents.api.mcp_bridge")
        from agents.api.mcp_bridge import answer

        return await answer(endpoint, request)


@cache
def _paths() -> dict[str, str]:
    return {op.tool_name: op.path for op in OPERATIONS.values()}


@cache
def _tools() -> dict[str, dict[str, Any]]:
    return {
        op.tool_name: {
            "name": op.tool_name,
            "title": op.title,
            "description": op.description,
            "inputSchema": op.input_schema,
            "annotations": {"readOnlyHint": op.read_only},
        }
        for op in OPERATIONS.values()
    }


async def _call(request: HttpRequest, name: str, arguments: dict[str, Any]) -> Any:
    return await execute.run(caller_of(request), _paths()[name], arguments, PATIENCE_S)


_INSTRUCTIONS = (
    "Venue debugs LLM agents. agent_step runs a reply that you write through an agent's harness and tools,"
    " and returns the next prompt. agent_query asks an agent a question that leaves no trace."
    " agent_compact_session replaces a conversation with a summary and keeps its history."
    " Results here can hold a whole prompt; /mcp/debug offers fewer tools with small results."
)
serve("/mcp", Endpoint(_INSTRUCTIONS, _tools, _call))
