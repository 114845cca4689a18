"""The prompt that a step's job holds, in each of its forms."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.api.http import caller_of, json_response
from agents.errors import NotFound, Refused
from agents.formats.wire import CODECS
from agents.runtime import prompts
from agents.store import jobs
from agents.web.kit.prompt import prompt_view
from agents.web.kit.routes import route, show

_TAIL = 30  # Messages of a provider's request that the page shows.


@route("jobs/<job_id>/prompt/")
def prompt(request: HttpRequest, job_id: str) -> HttpResponse:
    """The prompt that a job holds: a list, raw JSON, or the body that a provider would be sent."""
    job, form = jobs.get(caller_of(request).user, job_id), request.GET.get("as", "list")
    if job.prompt is None:
        raise NotFound(job.error or "This job holds no prompt")
    if form not in ("list", "raw", *CODECS):
        raise Refused(f"as must be list, raw or one of {', '.join(CODECS)}", field="as")
    if form in CODECS or "download" in request.GET:
        report = prompts.report(prompts.unfold(job.prompt, job.session), form if form in CODECS else None)
        if "download" in request.GET:
            return json_response(report.get("request", report))
        return show(request, "prompt/raw.html", _body(report["request"]) | {"repairs": report["repairs"]})
    before, new = request.GET.get("before", ""), len(job.output.get("turns", ()))
    view = prompt_view(job.prompt, request.path, before, new)
    if form == "raw":
        whole = {"messages": view["raw"], "tools": job.prompt["tools"], **job.prompt["facts"]}
        return show(request, "prompt/raw.html", {"json": _text(whole), "left_out": view["earlier"]})
    return show(request, "prompt/earlier.html" if before else "prompt/list.html", {"prompt": view})


def _body(body: dict[str, Any]) -> dict[str, Any]:
    key = "input" if "input" in body else "messages"
    left_out = max(len(body[key]) - 1 - _TAIL, 0)
    return {"json": _text(body | {key: body[key][:1] + body[key][1 + left_out :]}), "left_out": left_out}


def _text(value: Any) -> str:
    text = jsontext.pretty(value)
    return text if len(text) <= 200_000 else f"{text[:100_000]}\n…\n{text[-100_000:]}"
