"""Three agents to try Venue on, with no key and no network. Their data is invented."""

from dataclasses import dataclass

from agents.demo import coder, planner, support
from agents.demo.seeding import run
from agents.models import Agent, Session
from agents.models.agents import OPERATOR
from agents.runtime import lifecycle
from agents.store import agents
from agents.store.threads import db

_DEMOS = {"planner": planner.add, "coder": coder.add, "support": support.add}


@dataclass(frozen=True)
class Tip:
    session: Session
    at: int  # The turn to open on.
    title: str
    text: str


async def add_missing() -> None:
    if missing := [name for name in _DEMOS if not await db(agents.find, OPERATOR, name)]:
        async with lifecycle.command():
            for name in missing:
                await run("agent/update", agentId=name, state={"tip": await _DEMOS[name](name)})


def tips(owner: str) -> list[Tip]:
    """What to try on the demo sessions that still exist, the best first."""
    found = []
    for agent in Agent.objects.filter(owner=owner, name__in=_DEMOS).order_by("-pk"):
        match agent.state:
            case {"tip": {"sessionId": str(sid), "at": int(at), "title": str(title), "text": str(text)}}:
                found += [Tip(session, at, title, text) for session in agent.sessions.filter(sid=sid)]
    return found
