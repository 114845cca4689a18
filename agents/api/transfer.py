"""Routes that move sessions in and out."""

from io import BytesIO

from django.http import HttpRequest, HttpResponse
from ninja import Router

from agents.api.http import caller_of, error_response, json_response
from agents.errors import NotFound
from agents.runtime import exporting, importing
from agents.store.threads import db

router = Router(tags=["Import and export"])


@router.post("/import", summary="Import a transcript")
async def import_file(request: HttpRequest, agent: str | None = None) -> HttpResponse:
    stream = BytesIO(request.read())
    return json_response(await db(importing.import_file, caller_of(request), stream, "the file", agent))


@router.get("/agents/{name}/sessions/{session_id}/export", summary="Export a session")
async def export_session(request: HttpRequest, name: str, session_id: str) -> HttpResponse:
    try:
        body = await db(exporting.export, caller_of(request), name, session_id)
    except NotFound as error:
        return error_response(error, 404)
    return HttpResponse(body, "application/json")
