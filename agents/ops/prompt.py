"""The prompt behind a reply, as it was sent or rebuilt."""

import re
from collections.abc import Sequence
from typing import Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.lines import Line, clip, line
from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.harness.loop import next_prompt
from agents.harness.prompt import Prompt
from agents.harness.turns import Turn
from agents.models import Session
from agents.ops import step
from agents.ops.shapes import SessionInput
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.stage import Stage
from agents.store import derived, sent, tally
from agents.store.history import history_of
from agents.store.threads import db

Source = Literal["sent", "rebuilt"]


class ReplyInput(SessionInput):
    index: int | None = Field(None, description="An assistant reply. Default: the newest.")


class PromptInput(ReplyInput):
    start: int | None = Field(None, ge=0, description="The first message's position. Default: the last ones.")
    limit: int = Field(20, ge=1, le=100)
    characters: int = Field(400, ge=1, le=5000, description="How much of each message to show.")


class Shown(TypedDict):
    index: int
    source: Source
    format: NotRequired[str]
    settings: dict[str, str]
    tools: list[str]
    total: int
    start: int
    messages: list[Line]


@operation("v/ops/session/prompt", "Show a reply's prompt", READ, state="any", read_only=True)
async def prompt(call: Call, args: PromptInput) -> Shown:
    """The prompt that a reply answered, a stretch of messages at a time. `source` is "sent" where Venue made
    or recorded that call. Otherwise it is "rebuilt", from the stored turns and the agent's present config."""
    index, _ = await db(chosen, call.session, args.index, None)
    key = ("prompt", args.start, args.limit, args.characters)
    stretch = history_of(call.session)[: index + 1]
    if window := await db(
        derived.remembered, call.session, stretch, key, lambda: _sent_window(call.session, index, args)
    ):
        return window
    request = (await rebuilt(call, index))[1].request
    return _window(index, "rebuilt", Setup(None, request.tools, request.settings), request.messages, args)


def replies(session: Session) -> list[int]:
    letters = f"[{tally.LETTERS['assistant']}{tally.LETTERS['answer']}]"
    return [found.start() for found in re.finditer(letters, tally.kinds(history_of(session)))]


async def rebuilt(call: Call, index: int) -> tuple[Stage, Prompt]:
    moment = step.ContextInput.model_construct(
        agent_id=call.agent.name, session_id=call.session.sid, at=index
    )
    stage, harness, frame = await step.prepare(call, moment)
    return stage, await next_prompt(harness, frame)


def chosen(session: Session, index: int | None, against: int | None) -> tuple[int, int | None]:
    """The reply, and the one to hold it against."""
    known = replies(session)
    if not known:
        raise Refused("This session has no assistant reply yet", field="index")
    for name, given in (("index", index), ("against", against)):
        if given is not None and given not in known:
            nearest = min(known, key=lambda at: abs(at - given))
            raise Refused(f"{name} must be an assistant reply. The nearest is {nearest}.", field=name)
    place = len(known) - 1 if index is None else known.index(index)
    return known[place], known[place - 1] if against is None and place else against


def as_sent(session: Session, index: int) -> tuple[str, Setup, list[Turn]] | None:
    if request := sent.request_at(session, index):
        return request.format, *CODECS[request.format].read_request(jsontext.loads(request.body))
    return None


def _sent_window(session: Session, index: int, args: PromptInput) -> Shown | None:
    if not (request := as_sent(session, index)):
        return None
    format_, setup, messages = request
    return {**_window(index, "sent", setup, setup.before(messages), args), "format": format_}


def _window(index: int, source: Source, setup: Setup, messages: Sequence[Turn], args: PromptInput) -> Shown:
    start = max(len(messages) - args.limit, 0) if args.start is None else min(args.start, len(messages))
    return {
        "index": index,
        "source": source,
        "settings": {
            key: clip(jsontext.as_text(value), 300) for key, value in (setup.settings or {}).items()
        },
        "tools": [clip(tool["name"], 80) for tool in (setup.tools or [])[:200]],
        "total": len(messages),
        "start": start,
        "messages": [line(message, args.characters) for message in messages[start : start + args.limit]],
    }
