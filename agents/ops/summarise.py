"""Asking an agent's own model to summarise a session."""

from typing import Any, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from agents.harness.turns import Tokens
from agents.harness.world import now_ms
from agents.models import Session
from agents.ops.query import ask
from agents.ops.shapes import SessionInput
from agents.runtime.authority import WRITE
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import notes, sessions
from agents.store.threads import db

INSTRUCTION = (
    "Summarise this conversation so that you could carry on from the summary alone. Keep the goal, every"
    " rule and preference that was stated, the decisions, the exact names, ids and figures, and what is"
    " still to do. Call no tools, and reply with nothing but the summary."
)

_NOTE = "summary"


class SummariseInput(SessionInput):
    include_steps: bool = Field(
        False, description="Also return the model calls that made it, and their tokens."
    )


class SessionSummary(TypedDict):
    response: Any
    ts: int
    turns: int
    steps: NotRequired[list[dict[str, Any]]]
    tokens: NotRequired[Tokens]


@operation("v/ops/agent/summarise", "Summarise a session", WRITE, state="awake", job=True)
async def summarise(call: Call, args: SummariseInput) -> SessionSummary:
    """Have the agent's model summarise a session. The summary is saved beside the session, and comes back
    with no model call until new turns arrive. Nothing is compacted, and no turn is added."""
    call.optional_session(args.session_id)
    session = call.session
    saved = await db(notes.get, session, _NOTE)
    if not saved or saved["turns"] != session.turns:
        saved = {**await ask(call, INSTRUCTION), "ts": now_ms(), "turns": session.turns}
        await db(_save, session, saved)
    hidden = () if args.include_steps else ("steps", "tokens")
    return cast(SessionSummary, {key: value for key, value in saved.items() if key not in hidden})


def _save(session: Session, summary: dict[str, Any]) -> None:
    with sessions.locked(session):
        notes.put(session, _NOTE, summary)
