"""Setting the stage for the harness: an agent's config, tools and conversation at one moment."""

from dataclasses import dataclass, replace
from typing import Any

from agents import config as operator
from agents.errors import Refused
from agents.harness.config import merge, read_config
from agents.harness.conversation import Conversation
from agents.harness.profile import Profile, Tool
from agents.harness.world import Harness, Tools
from agents.models import Agent, Session
from agents.runtime.catalog import resolve_tools
from agents.runtime.models import with_model
from agents.store import conversations, notes
from agents.store.history import History, history_of, visible
from agents.store.threads import db


@dataclass(frozen=True)
class Stage:
    agent: Agent
    session: Session | None
    at: int
    profile: Profile
    history: History  # What is visible before `at`.
    conversation: Conversation  # The same, as a prompt holds it.

    def harness(self, tools: Tools) -> Harness:
        return Harness(self.profile, tools, operator.settings().limits.calls_per_reply)


async def set_stage(
    agent: Agent,
    session: Session | None,
    at: int | None = None,
    change: dict[str, Any] | None = None,
    with_turns: bool = True,
) -> Stage:
    """`change` is merged over the agent's config, for this stage alone."""
    size = session.size if session else 0
    if at is not None and not 0 <= at <= size:
        raise Refused(f"at must be from 0 to {size}", field="at")
    config = read_config(merge(agent.config, change)) if change else agent.settings
    tools, unavailable = await resolve_tools(agent.owner_id, config)
    session_id = session.sid if session else None
    profile = Profile(config, agent.identity.did, operator.settings().name, tools, unavailable, session_id)
    return await db(_load, agent, session, size if at is None else at, profile, with_turns)


def _load(agent: Agent, session: Session | None, at: int, profile: Profile, with_turns: bool) -> Stage:
    identity = None if profile.config.is_recorded else agent.identity
    if identity is None:
        profile = _as_recorded(profile, session, at)
    if session is None or not with_turns:
        return Stage(agent, session, at, with_model(profile, ()), History(), Conversation(identity))
    history = visible(session, at)
    conversation = conversations.load(session, history, identity)
    replies = conversation.messages
    if identity is None and "model" not in profile.settings:  # The reply about to be made names its own.
        replies = [*replies, history_of(session).get(at)]
    return Stage(agent, session, at, with_model(profile, replies), history, conversation)


def _as_recorded(profile: Profile, session: Session | None, at: int) -> Profile:
    """The session's own system prompt, tools and settings, with the owner's live tools bound by name."""
    config = profile.config
    system, definitions, settings = (notes.get(session, key, at) if session else None for key in notes.SETUP)
    if config.tool_definitions is not None:
        definitions = [tool.plain() for tool in config.tool_definitions]
    known = {"system": config.system_prompt if system is None else system, "tools": definitions}
    if definitions is None:
        definitions = (session and notes.get(session, notes.INFERRED)) or []
    bound = {tool.name: tool.operation for tool in profile.tools}
    recorded = [Tool(definition, "recorded", bound.get(definition["name"])) for definition in definitions]
    missing = [key for key, value in known.items() if value is None]
    supplied = list((session and notes.get(session, notes.SUPPLIED)) or ())
    profile = replace(profile, tools=recorded + profile.tools, system=system, settings=settings or {})
    return replace(profile, missing=missing, supplied=supplied)
