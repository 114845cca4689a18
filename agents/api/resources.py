"""Reads that have a URL of their own. They leave no job."""

from typing import Annotated

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router

from agents import __version__, config
from agents.api.http import caller_of, error_response, json_response
from agents.errors import NotFound
from agents.runtime import execute
from agents.runtime.authority import OWNER

router = Router(tags=["Resources"])


@router.get("/status", summary="Say that Venue is up", openapi_extra={"security": []})
async def status(request: HttpRequest) -> HttpResponse:
    about = {
        "name": config.settings().name,
        "did": OWNER.did,
        "url": f"{request.scheme}://{request.get_host()}",
    }
    return json_response({"status": "OK", **about, "version": __version__})


@router.get("/agents", summary="List your agents")
async def list_agents(
    request: HttpRequest, terminated: Annotated[bool, Query(alias="includeTerminated")] = False
) -> HttpResponse:
    return json_response(
        await execute.run(caller_of(request), "v/ops/agent/list", {"includeTerminated": terminated})
    )


@router.get("/agents/{name}", summary="Describe an agent")
async def describe_agent(request: HttpRequest, name: str) -> HttpResponse:
    try:
        return json_response(await execute.run(caller_of(request), "v/ops/agent/info", {"agentId": name}))
    except NotFound as error:
        return error_response(error, 404)


@router.get("/values/read", summary="Read a workspace value")
async def read_value(request: HttpRequest, path: str) -> HttpResponse:
    return json_response(await execute.run(caller_of(request), "v/ops/covia/read", {"path": path}))


@router.get("/values/list", summary="List a workspace value's keys")
async def list_value(request: HttpRequest, path: str, limit: int = 1000, offset: int = 0) -> HttpResponse:
    asked = {"path": path, "limit": limit, "offset": offset}
    return json_response(await execute.run(caller_of(request), "v/ops/covia/list", asked))
