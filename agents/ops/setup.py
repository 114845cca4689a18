"""What a recorded session sent besides its turns, and supplying what its source left out."""

from typing import Any, NotRequired

from pydantic import Field

from agents.errors import Refused
from agents.ops.shapes import SessionInput, SessionRef, present, session_ref
from agents.runtime.authority import ADMINISTER, agent_for
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import notes, sessions, supplied

_PASTED = "pasted"


class Described(SessionRef):
    system: NotRequired[str]
    tools: NotRequired[list[dict[str, Any]]]
    settings: NotRequired[dict[str, Any]]
    missing: list[str]
    supplied: dict[str, str]
    inferredTools: NotRequired[list[dict[str, Any]]]
    fileConfig: NotRequired[dict[str, Any]]
    warnings: list[str]


class SupplyInput(SessionInput):
    system: str | None = Field(None, description="The system prompt.")
    tools: list[dict[str, Any]] | None = Field(
        None, description="Tool definitions, as OpenAI, Anthropic or an MCP server spells them."
    )
    settings: dict[str, Any] | None = Field(
        None, description="Any of model, maxTokens, temperature, topP, responseFormat and providerOptions."
    )
    source: SessionInput | None = Field(
        None, description="Another of your sessions, whose opening setup fills whatever is still missing."
    )
    clear: bool = Field(False, description="First take away all that was supplied before.")


class Supplied(SessionRef):
    supplied: dict[str, str]


@operation("v/ops/session/setup", "Show a session's setup", ADMINISTER, read_only=True)
def describe(call: Call, args: SessionInput) -> Described:
    """The opening system prompt, tools and settings of an imported or recorded session: which are `missing`
    from its source, which you `supplied`, and the `warnings` from reading it.

    `fileConfig` is the agent config in an imported Venue export. It has no effect. Read it, and if you want
    it, pass it to agent_update."""
    session = call.session
    setup = notes.setup_at(session, 0)
    is_recorded = call.agent.settings.is_recorded
    described: Described = present(
        **session_ref(call.agent, session),
        **vars(setup),
        missing=[part for part in ("system", "tools") if is_recorded and getattr(setup, part) is None],
        supplied=notes.get(session, notes.SUPPLIED) or {},
        inferredTools=notes.get(session, notes.INFERRED) if setup.tools is None else None,
        fileConfig=notes.get(session, notes.CONFIG),
        warnings=notes.get(session, notes.WARNINGS) or [],
    )
    return described


@operation("v/ops/session/supply", "Supply a missing system prompt, tools or settings", ADMINISTER)
def supply(call: Call, args: SupplyInput) -> Supplied:
    """Give a recorded session what its source did not save, such as Claude Code's system prompt, so that
    its prompts can be rebuilt in full. What you supply is marked as such, and never replaces what was
    recorded: to try another system prompt, fork the session or pass `config` to a step."""
    from agents.formats.pasted import read_setup

    if not call.agent.settings.is_recorded:
        raise Refused("This agent's system prompt and tools are in its config", field="agentId")
    pasted = supplied.parts_of(read_setup(args.system, args.tools, args.settings))
    if not (pasted or args.source or args.clear):
        raise Refused("Give a system prompt, tools, settings or a source session", field="system")
    session, copied = call.session, _copied(call, args.source) if args.source else {}
    with sessions.locked(session):
        before = supplied.withdraw(session)
        given = {part: (value, _PASTED) for part, value in pasted.items()}
        filled = supplied.fill(session, ({} if args.clear else before) | copied | given)
        if recorded := next((part for part in pasted if part not in filled), None):
            raise Refused(f"{recorded} was recorded, so it cannot be supplied", field=recorded.split(".")[0])
        if args.source and not copied.keys() & filled:
            raise Refused("That session has nothing that this one lacks", field="source")
    return {**session_ref(call.agent, session), "supplied": notes.get(session, notes.SUPPLIED) or {}}


def _copied(call: Call, source: SessionInput) -> supplied.Given:
    agent = agent_for(call.caller, ADMINISTER, source.agent_id)
    other = sessions.find(agent, source.session_id)
    if other is None:
        raise Refused(f"Session not found in agent {agent.name}", field="source")
    setup = notes.setup_at(other, 0)
    # Its id and not its title, which must go when that session is deleted.
    return {part: (value, f"session {other.sid}") for part, value in supplied.parts_of(setup).items()}
