"""A session as a file."""

from agents import jsontext
from agents.errors import NotFound
from agents.formats.writers import venue
from agents.runtime.authority import ADMINISTER, Caller, agent_for
from agents.store import notes, sessions
from agents.store.history import history_of


def export(caller: Caller, agent_name: str, session_id: str) -> bytes:
    agent = agent_for(caller, ADMINISTER, agent_name)
    session = sessions.find(agent, session_id)
    if session is None:
        raise NotFound(f"Session not found in agent {agent.name}", field="sessionId")
    facts = {"sessionId": session.sid, "title": session.title, **vars(notes.setup_at(session, 0))}
    known = {key: value for key, value in facts.items() if value is not None}
    about = {"agentId": agent.name, "config": agent.config}
    return jsontext.encode(venue.document(about, known, history_of(session).entries()))
