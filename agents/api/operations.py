"""Each operation as a typed route of its own, and the list of them all."""

import hashlib
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Router

from agents.api.http import caller_of, json_response, key_of, read_json
from agents.runtime import execute
from agents.runtime.registry import OPERATIONS, Operation

router = Router(tags=["Operations"])

_ROUTED = {
    f"/ops/{path.removeprefix('v/ops/')}": op for path, op in OPERATIONS.items() if path.startswith("v/ops/")
}
_ERROR = {
    "type": "object",
    "properties": {"error": {"type": "string"}, "errorCode": {"type": "string"}},
    "required": ["error"],
}


@router.get("/operations", summary="List the operations")
def list_operations(request: HttpRequest) -> HttpResponse:
    listed = [
        {
            "name": op.path,
            "asset": hashlib.sha256(op.path.encode()).hexdigest(),
            "description": op.description,
            "input": op.input_schema,
            "output": op.output_schema,
        }
        for op in OPERATIONS.values()
    ]
    return json_response(listed)


def json_body(schema: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}, **more}


def describe(paths: dict[str, Any]) -> None:
    """Give each operation's route in an OpenAPI document its request and response schemas."""
    for route, op in _ROUTED.items():
        paths[f"/api/v1{route}"]["post"] |= {
            "requestBody": json_body(op.input_schema, required=True),
            "responses": {
                "200": json_body(op.output_schema, description="The operation's output"),
                "4XX": json_body(_ERROR, description="Why it was refused or failed"),
            },
        }


def _add_route(route: str, op: Operation) -> None:
    async def view(request: HttpRequest) -> HttpResponse:
        return json_response(
            await execute.run(caller_of(request), op.path, read_json(request), key=key_of(request))
        )

    router.post(
        route,
        operation_id=op.tool_name,
        url_name=op.tool_name,
        summary=op.title,
        description=op.description,
        tags=[route.split("/")[2]],
    )(view)


for _route, _op in sorted(_ROUTED.items()):
    _add_route(_route, _op)
