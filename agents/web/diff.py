"""The Prompt panel: what the model was sent for a reply, and what changed since the call before."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.api.http import caller_of
from agents.errors import NotFound
from agents.models import Agent, Session
from agents.ops import prompt as behind
from agents.runtime import prompts
from agents.runtime.call import Call
from agents.store import sent
from agents.store.threads import db
from agents.web.kit.prompt import prompt_view, unstored
from agents.web.kit.routes import ref_of, route, run, show
from agents.web.kit.slots import Place, fill, panel
from agents.web.transcript import TURN

fill("turn-actions", "diff/action.html", order=10)


@panel("prompt", "Prompt", "diff/panel.html", order=30, follows_turn=True)
async def draw(place: Place) -> dict[str, Any]:
    """For any turn but a reply, it is the first prompt that held it."""
    assert place.session
    replies = await db(behind.replies, place.session)
    if not replies:
        return {}
    onward = [index for index in replies if place.turn is not None and index >= place.turn] or replies[-1:]
    diff = await run(place.request, "session/diff", **ref_of(place.agent, place.session), index=onward[0])
    parts = [difference["part"] for difference in diff["differences"]]
    return {
        "diff": diff,
        "later": onward[1] if len(onward) > 1 else None,
        "as_sent": bool(await db(sent.indexes, place.session, onward[0], onward[0] + 1)),
        "whole": place.query.get("part", "whole" * ("against" not in diff)) == "whole",
        "first_message": parts.index("message") if "message" in parts else None,
        "unlisted": diff["total"] - len(parts),
        "gap": diff.get("cacheMiss", {}).get("secondsBetween", 0) * 1000,
    }


@route(TURN + "prompt/")
async def whole_prompt(request: HttpRequest, agent: Agent, session: Session, index: int) -> HttpResponse:
    if kept := await db(behind.as_sent, session, index):
        _, setup, messages = kept
        folded = unstored(setup.before(messages), setup.tools or (), setup.settings)
    else:
        stage, prompt = await behind.rebuilt(Call(caller_of(request), agent, session), index)
        folded = prompts.fold(prompt, stage.history, stage.conversation)
    before = request.GET.get("before", "")
    view = await db(prompt_view, folded, request.get_full_path().partition("?")[0], before)
    return await db(show, request, "prompt/earlier.html" if before else "prompt/view.html", {"prompt": view})


@route(TURN + "request/")
def exact_request(request: HttpRequest, session: Session, index: int) -> HttpResponse:
    if kept := sent.request_at(session, index):
        return HttpResponse(kept.body, "application/json")
    raise NotFound(f"The request for turn {index} was not kept")
