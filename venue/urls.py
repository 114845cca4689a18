import sys
import warnings
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import include, path
from whitenoise.middleware import WhiteNoiseMiddleware

from agents.api.http import error_response
from agents.errors import INTERNAL_ERROR, Refused
from agents.store import faults
from agents.web.kit.routes import refusal

# WhiteNoise streams from a plain iterator, which is fine for a few small files.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return _shown(request, Refused(f"Nothing is at {request.path[:200]}"), 404)


def unreadable(request: HttpRequest, exception: Exception) -> HttpResponse:
    most = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
    return error_response(Refused(f"A form or a query must be UTF-8, with at most {most:,} fields"))


def failed(request: HttpRequest) -> HttpResponse:
    if known := faults.explain(sys.exception()):
        return _shown(request, known, known.status)
    return _shown(request, Refused(INTERNAL_ERROR), 500)


def _shown(request: HttpRequest, error: Refused, status: int) -> HttpResponse:
    from_browser = "text/html" in request.headers.get("Accept", "")
    return refusal(request, error, status) if from_browser else error_response(error, status)


@cache
def _whitenoise() -> WhiteNoiseMiddleware:
    return WhiteNoiseMiddleware(not_found)


def static(request: HttpRequest, name: str) -> HttpResponseBase:
    """WhiteNoise as a view. As middleware it is synchronous, and would put every request on a thread."""
    response: HttpResponseBase = _whitenoise()(request)
    return response


handler400, handler404, handler500 = unreadable, not_found, failed

urlpatterns = [
    path("", include("agents.web.urls")),  # First, because ninja claims the root for the MCP door.
    path("", include("agents.api.urls")),
    path("static/<path:name>", static),
]
