"""Who is calling, and what they may do. Every door and every tool call is checked here."""

from dataclasses import dataclass
from typing import Literal

from agents import config
from agents.errors import Forbidden, NotFound, Refused
from agents.harness import caps
from agents.harness.config import Cap
from agents.models import Agent
from agents.models.agents import OPERATOR, user_did
from agents.store import agents


@dataclass(frozen=True)
class Caller:
    user: str
    agent: str | None = None  # Set when one of that user's agents is calling a tool.
    caps: list[Cap] | None = None
    depth: int = 0  # How many agents deep this call is.
    within: tuple[int, ...] = ()  # The agent whose live cycle is waiting for this call, if one is.
    sessions: tuple[int, ...] = ()  # Those in which the calls that led here were made.

    @property
    def did(self) -> str:
        return user_did(self.user) + (f":g:{self.agent}" if self.agent else "")

    def require(self, ability: str, resource: str) -> None:
        caps.require(self.caps, ability, resource, user_did(self.user))


OWNER = Caller(OPERATOR)


@dataclass(frozen=True)
class Need:
    ability: str
    # What the ability is needed on: the agent or the workspace path in the input's `key`, the caller's
    # own things, or the operation itself.
    on: Literal["agent", "path", "own", "operation"]
    key: str = "agentId"


MESSAGE = Need("agent/message", "agent")
REQUEST = Need("agent/request", "agent")
READ = Need("crud/read", "agent")
WRITE = Need("agent/write", "agent")
ADMINISTER = Need("agent/administer", "agent")
FORK = Need("agent/fork", "agent", "sourceId")
OWN = Need("agent/administer", "own")
INVOKE = Need("invoke", "operation")

# The only abilities over agents that admission grants, and the only ones that an agent holds.
_TALKING = (MESSAGE.ability, REQUEST.ability)


def authorize(caller: Caller, path: str, need: Need, target: str | None) -> Agent | None:
    """Raise unless the caller may run that operation. Returns the agent that `target` names, if any."""
    if need.on == "path":
        caller.require(need.ability, target or "")
        return None
    caller.require("invoke", path)
    if need.on == "operation":
        return None
    if caller.agent and need.ability not in _TALKING:
        raise Forbidden(f"An agent may query, chat, message and request other agents, but not use {path}")
    if caller.depth > (deepest := config.settings().limits.agent_depth):
        raise Refused(f"Agents may call agents only {deepest} deep (limits.agent_depth in venue.toml)")
    return agent_for(caller, need, target) if need.on == "agent" and target is not None else None


def agent_for(caller: Caller, need: Need, reference: str) -> Agent:
    owner, name = agents.read_reference(reference, caller.user, need.key)
    caller.require(need.ability, f"g/{name}" if owner == caller.user else f"{user_did(owner)}/g/{name}")
    agent = agents.find(owner, name)
    # A stranger learns nothing, not even whether the agent exists.
    if owner != caller.user and not (agent and need.ability in _TALKING and _admits(agent, caller)):
        raise Forbidden(f"{caller.did} does not hold {need.ability} on {reference}")
    if agent is None:
        raise NotFound(f"Agent {name} not found", field=need.key)
    return agent


def _admits(agent: Agent, caller: Caller) -> bool:
    accepts = agent.settings.accepts
    listed = [accepts] if isinstance(accepts, str) else accepts
    return "anyone" in listed or caller.did in listed or ("venue" in listed and caller.user == OPERATOR)
