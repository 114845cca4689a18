"""Routes that move sessions in and out."""

from collections.abc import AsyncIterator
from typing import IO, BinaryIO

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from ninja import Query, Router

from agents.api.http import caller_of, error_response, json_response
from agents.errors import NotFound
from agents.runtime import exporting, importing
from agents.store.threads import db

router = Router(tags=["Import and export"])

_CHUNK = 2**18
_FILE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.post(
    "/import", summary="Import a transcript", openapi_extra={"requestBody": {"required": True, **_FILE}}
)
async def import_file(request: HttpRequest, agent: str | None = None, name: str = "the file") -> HttpResponse:
    """The body is the file, in any format that Venue knows. `name` is only for messages.

    The agent is made if need be. Importing again adds only what is new."""
    body = body_of(request)
    return json_response(await importing.import_in_turn(caller_of(request), body, name[:255], agent))


@router.get("/agents/{name}/sessions/{session_id}/export", summary="Export a session")
async def export_session(
    request: HttpRequest,
    name: str,
    session_id: str,
    format: exporting.Format = "venue",
    mask: bool = False,
    hide: Query[list[str]] = [],  # noqa: B006 (ninja copies it)
) -> HttpResponseBase:
    """`mask` replaces keys, e-mail addresses and attachments, and each `hide` one more string."""
    caller = caller_of(request)
    try:
        session = await db(exporting.find, caller, name, session_id)
        return download(await exporting.export(caller, session, format, exporting.mask_for(mask, hide)))
    except NotFound as error:
        return error_response(error, 404)


def body_of(request: HttpRequest) -> BinaryIO:
    """Django has put the whole body in a temporary file, which readers can go over more than once."""
    body: BinaryIO = vars(request)["_stream"]
    return body


def download(export: exporting.Export) -> HttpResponseBase:
    headers = {"Content-Disposition": f'attachment; filename="{export.name}"', "Content-Length": export.size}
    return StreamingHttpResponse(_chunks(export.file), content_type=export.media_type, headers=headers)


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK):
            yield chunk
