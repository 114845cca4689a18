"""The REST API: its routers, its errors and its OpenAPI document."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import ValidationError

from agents import __version__
from agents.api import jobs, monitoring, operations, resources, transfer
from agents.api.http import error_response
from agents.errors import Refused


class Api(NinjaAPI):
    def get_openapi_schema(self, *args: Any, **kwargs: Any) -> Any:
        """Operations' schemas are added here, on request, because building them all would slow each start."""
        document = super().get_openapi_schema(*args, **kwargs)
        operations.describe(document["paths"])
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        return document


api = Api(title="Venue", version=__version__, urls_namespace="api")
for module in (operations, jobs, resources, transfer, monitoring):
    api.add_router("", module.router)


@api.exception_handler(Refused)
def refused(request: HttpRequest, error: Refused) -> HttpResponse:
    return error_response(error)


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return error_response(Refused("; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors)))
