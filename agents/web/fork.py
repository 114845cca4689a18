"""Making a fork: from the turn in hand, or from a step."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.analysis.lint import SIGNATURE_WARNING
from agents.harness.frame import open_frame
from agents.harness.palette import offered
from agents.harness.profile import Tool
from agents.harness.turns import Turn, is_record, read_arguments, result_of, text_of, tool_turn
from agents.models import Agent, Session
from agents.ops.fork import voided_thinking
from agents.runtime.address import url_for
from agents.runtime.stage import set_stage
from agents.store import batches
from agents.store.history import history_of
from agents.store.threads import db
from agents.web.kit import fields
from agents.web.kit.composer import composer, draft_of, read_reply
from agents.web.kit.routes import AGENT, go, ref_of, route, run, show, url_of
from agents.web.kit.slots import fill
from agents.web.transcript import TURN

_EDITABLE = 500_000  # Characters. A browser's text box crawls on more.

fill("turn-actions", "fork/action.html", order=20)
fill("result-actions", "fork/keep.html", order=10)
fill(
    "session-notices",
    "fork/notice.html",
    lambda page: {} if page["session"].relation == "fork" else None,
    order=10,
)


@route(TURN + "fork/")
async def form(request: HttpRequest, agent: Agent, session: Session, index: int) -> HttpResponse:
    turn = await db(lambda: history_of(session).entry(index))
    tools: list[Tool] = []
    if turn.get("role") == "assistant":
        stage = await set_stage(agent, session, index, with_turns=False)
        tools += offered(stage.profile, open_frame(agent.settings.flavour, stage.conversation)).values()
    return await db(_dialog, request, session, index, turn, tools)


def _dialog(
    request: HttpRequest, session: Session, index: int, turn: Turn, tools: list[Tool]
) -> HttpResponse:
    text = _text(turn)
    is_reply = turn.get("role") == "assistant" and len(str(draft_of(turn))) <= _EDITABLE
    context = {
        "base": url_of(session),
        "index": index,
        "turn": turn,
        "text": text,
        "composer": composer(tools, turn) if is_reply else None,
        "later": session.size - _end(session, index),
        "signed": SIGNATURE_WARNING if voided_thinking(session, session.size, {}, index + 1) else "",
    }
    return show(request, "fork/dialog.html", context)


@route(TURN + "fork/", "POST")
async def fork(request: HttpRequest, agent: Agent, session: Session, index: int) -> HttpResponse:
    changes = await db(_changes, request.POST, session, index)
    made = await run(request, "session/fork", **ref_of(agent, session), **changes)
    return go(request, url_for(agent.name, made["sessionId"], turn=index))


@route(AGENT + "keep/<job_id>/", "POST")
async def keep(request: HttpRequest, agent: Agent, job_id: str) -> HttpResponse:
    made = await run(request, "session/keep-step", agentId=agent.name, jobId=job_id)
    url = url_for(agent.name, made["sessionId"])
    return show(request, "fork/kept.html", made | {"url": url}) if "warnings" in made else go(request, url)


def _changes(form: fields.Fields, session: Session, index: int) -> dict[str, Any]:
    turn, end = history_of(session).entry(index), _end(session, index)
    new = None if form.get("drop") else _edited(form, turn)
    edits = {} if new is turn else {index: new}
    # A result goes with its call.
    gone = {call["id"] for call in turn.get("toolCalls", ())} - {
        call["id"] for call in (new or {}).get("toolCalls", ())
    }
    for position, later in enumerate(history_of(session)[index:end].entries(), index):
        if later.get("role") == "tool" and later.get("id") in gone:
            edits[position] = None
    return {
        "at": end if form.get("later") == "cut" else session.size,
        "edits": [{"index": position, "turn": turn} for position, turn in edits.items()],
        "leaveOutThinking": bool(form.get("unsign")),
    }


def _edited(form: fields.Fields, turn: Turn) -> Turn:
    """The turn itself if nothing was changed, so that the fork shares it exactly as recorded."""
    if "calls" in form:
        reply: Any = read_reply(form)
        for call in reply.get("toolCalls", ()):
            call["arguments"] = read_arguments(call["arguments"])
        calls = [
            [(call["name"], call["arguments"]) for call in each.get("toolCalls", ())]
            for each in (reply, turn)
        ]
        same = _is_same(reply.get("content", ""), text_of(turn)) and calls[0] == calls[1]
        written: Turn = {"role": "assistant"} | reply | {"source": "written"}
        return turn if same else written
    text, failed = form.get("text", ""), bool(form.get("failed"))
    if _is_same(text, _text(turn) or "") and (
        turn.get("role") != "tool" or failed == turn.get("isError", False)
    ):
        return turn
    if is_record(turn):
        return {"summary": text}
    media: Turn = {"parts": turn["parts"]} if "parts" in turn and turn["role"] != "assistant" else {}
    if turn["role"] == "tool":
        result = tool_turn(
            turn.get("id", ""),
            turn.get("name", ""),
            fields.text_or_json(text) if "structuredContent" in turn else text,
        )
        return result | media | ({"isError": True} if failed else {})
    speaker: Turn = {"caller": turn["caller"]} if "caller" in turn else {}
    role = turn["role"] if turn["role"] in ("user", "assistant") else "system"
    return {"role": role, "content": text, **media, **speaker, "source": "written"}


def _text(turn: Turn) -> str | None:
    text = turn["summary"] if is_record(turn) else fields.editable(result_of(turn))
    return text if len(text) <= _EDITABLE else None


def _is_same(posted: str, stored: str) -> bool:
    """A text box changes line ends, and cannot hold NUL or half a character."""
    return re.split(r"\r\n?|\n", posted) == re.split(r"\r\n?|\n", jsontext.printable(stored))


def _end(session: Session, index: int) -> int:
    """The first point after this turn at which the session can be cut."""
    batch = batches.around(history_of(session), index + 1)
    return batch.stop if batch else index + 1
