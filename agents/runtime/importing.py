"""A file becomes sessions of an agent, and gains no power by it."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import BinaryIO

from typing_extensions import TypedDict

from agents import jsontext
from agents.errors import Forbidden, Refused
from agents.formats.transcript import Transcript
from agents.models import Agent
from agents.runtime.authority import Caller
from agents.store import agents, imports
from agents.store.imports.spool import spooled
from agents.store.threads import db

_UNFIT = re.compile(r"[:/\x00-\x1f\x7f]|^\.+$")
_NAME_LENGTH = 100
_READING = 0.3  # The share of an import's time that goes to reading.

_turns = asyncio.Semaphore(2)


class ImportedSession(TypedDict):
    agentId: str
    sessionId: str
    turns: int
    added: int


class Imported(TypedDict):
    format: str
    sessions: list[ImportedSession]
    warnings: list[str]


@dataclass
class _Meter:
    report: Callable[[float], object]
    stream: BinaryIO
    length: int = field(init=False)
    read: float = 0
    stored: int = 0

    def __post_init__(self) -> None:
        self.length = self.stream.seek(0, 2)

    def reading(self, stretches: Iterable[Transcript]) -> Iterator[Transcript]:
        for position, stretch in enumerate(stretches):
            if position % 64 == 0 or not stretch.last:
                self.read = max(self.read, min(1, self.stream.tell() / self.length))
                self.report(self.read * _READING)
            yield stretch

    def storing(self, entries: int, total: int) -> None:
        self.stored += entries
        self.report(_READING + (1 - _READING) * self.stored / max(total, 1))


def import_file(
    caller: Caller,
    stream: BinaryIO,
    name: str,
    agent_name: str | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Imported:
    """Without `agent_name`, the agent is named after what wrote the file. `progress` hears from 0 to 1."""
    from agents.formats.reading import read  # Every format's reader, which a server's start can do without.

    chosen = None if agent_name is None else own_name(caller, agent_name)
    meter = _Meter(progress, stream)
    reading = read(stream, jsontext.printable(name))
    with spooled(meter.reading(reading.transcripts)) as spool:
        assert spool.first is not None, "a file without a conversation is refused"
        found = spool.first.exported.get("agentId") or spool.first.program or reading.format
        agent = _chosen_agent(caller.user, chosen) if chosen else agent_named(caller.user, found)
        storing = imports.Storing(agent, spool, lambda entries: meter.storing(entries, spool.size))
        sessions = [
            ImportedSession(agentId=agent.name, sessionId=session.sid, turns=session.turns, added=added)
            for session, added in storing.run()
        ]
        return {"format": reading.format, "sessions": sessions, "warnings": spool.warnings}


async def import_in_turn(caller: Caller, stream: BinaryIO, name: str, agent_name: str | None) -> Imported:
    """For a server, whose pages need the store's other threads however many files arrive at once."""
    async with _turns:
        return await db(import_file, caller, stream, name, agent_name)


def own_name(caller: Caller, reference: str) -> str:
    owner, name = agents.read_reference(reference, caller.user, "agent")
    if owner != caller.user:
        raise Forbidden("You can only import into an agent of your own", field="agent")
    return name


def agent_named(owner: str, found: str) -> Agent:
    """The agent for a name that came from a file or a span. It is never one that could run anything."""
    base = _UNFIT.sub("-", jsontext.printable(found).strip()[:_NAME_LENGTH]) or "imported"
    suffixes = ("" if n == 0 else "-imported" if n == 1 else f"-imported-{n}" for n in count())
    return next(
        filter(_is_inert, (agents.find_or_make_recorded(owner, base + suffix) for suffix in suffixes))
    )


def _is_inert(agent: Agent) -> bool:
    config = agent.settings
    is_private = config.accepts == "owner" and agent.status != Agent.Status.TERMINATED
    return config.is_recorded and not config.tools and is_private


def _chosen_agent(owner: str, name: str) -> Agent:
    agent = agents.find_or_make_recorded(owner, name)
    if agent.status == Agent.Status.TERMINATED:
        raise Refused(f"Agent {name} was deleted. Choose another name.", field="agent")
    return agent
