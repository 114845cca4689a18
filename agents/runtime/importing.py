"""A file becomes sessions of a recorded agent."""

from typing import Any, BinaryIO

from agents.formats.reading import read
from agents.runtime.authority import Caller
from agents.store import agents, imports


def import_file(caller: Caller, stream: BinaryIO, name: str, agent_name: str | None = None) -> dict[str, Any]:
    reading = read(stream, name)
    transcripts = list(reading.transcripts)
    _, agent_name = agents.read_reference(agent_name or reading.format, caller.user, "agent")
    agent = agents.find(caller.user, agent_name) or agents.create(
        caller.user, agent_name, {"operation": "v/ops/recorded/chat"}
    )
    stored = imports.store(agent, transcripts)
    return {
        "format": reading.format,
        "sessions": [{"agentId": agent.name, "sessionId": s.sid, "turns": s.turns} for s in stored],
        "warnings": [warning for stretch in transcripts for warning in stretch.warnings],
    }
