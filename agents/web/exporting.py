"""The Export menu, and the dialog that shows what masking would replace."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from agents.api.http import caller_of
from agents.api.transfer import download
from agents.models import Session
from agents.runtime import exporting
from agents.web.kit.routes import SESSION, route, show
from agents.web.kit.slots import fill

_LISTED = 200

fill("session-actions", "exporting/menu.html", lambda _: {"formats": exporting.FORMATS}, order=80)


@route(SESSION + "masked/")
def dialog(request: HttpRequest, session: Session) -> HttpResponse:
    return show(request, "exporting/masked.html", {"session": session, "formats": exporting.FORMATS})


@route(SESSION + "masked/preview/", "POST")
async def preview(request: HttpRequest, session: Session) -> HttpResponse:
    chosen = request.POST.get("format", "")
    # A web page has the same things replaced as Venue's format, which is far quicker to write.
    export = await _masked(request, session, "venue" if chosen == "html" else chosen)
    export.file.close()
    context = {"replaced": export.replaced[:_LISTED], "total": len(export.replaced)}
    return show(request, "exporting/replaced.html", context)


@route(SESSION + "masked/", "POST")
async def save(request: HttpRequest, session: Session) -> HttpResponseBase:
    """A POST, so that the strings to hide stay out of the browser's history."""
    return download(await _masked(request, session, request.POST.get("format", "")))


async def _masked(request: HttpRequest, session: Session, format_: str) -> exporting.Export:
    hidden = [line for line in request.POST.get("hide", "").splitlines() if line.strip()]
    mask = exporting.mask_for(True, hidden)
    return await exporting.export(caller_of(request), session, format_, mask)
