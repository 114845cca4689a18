"""Creating, changing, inspecting and deleting agents."""

from typing import Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents.errors import Forbidden, Refused
from agents.harness.world import now_ms
from agents.models import Agent
from agents.ops.shapes import AgentInput, AgentRef, ConfigChange, agent_ref, present
from agents.runtime.authority import OWN, READ, WRITE, Caller
from agents.runtime.call import Call
from agents.runtime.catalog import resolve_tools
from agents.runtime.registry import Input, operation
from agents.store import agents, erasure
from agents.store.threads import db


class ChangeInput(AgentInput):
    config: ConfigChange | None = Field(
        None, description="Harness, model, system prompt, tools, caps and more."
    )
    state: dict[str, Any] | None = Field(None, description="Any data to keep with the agent.")


class ListInput(Input):
    include_terminated: bool = False


class SuspendInput(AgentInput):
    reason: str | None = None


class ResumeInput(AgentInput):
    auto_wake: bool = Field(True, description="Run queued work at once.")


class DeleteInput(AgentInput):
    remove: bool = Field(False, description="Also erase its sessions and free its name.")


class Changed(AgentRef):
    status: str
    created: NotRequired[bool]
    running: NotRequired[bool]
    removed: NotRequired[bool]
    suspension: NotRequired[dict[str, Any]]
    warnings: NotRequired[list[str]]


class Summary(AgentRef):
    status: str
    tasks: int
    awaiting: dict[str, int]
    error: NotRequired[str]
    suspension: NotRequired[dict[str, Any]]


class Info(Summary):
    config: dict[str, Any]
    timelineLength: int
    state: NotRequired[dict[str, Any]]


class Listing(TypedDict):
    agents: list[Summary]


@operation(
    "v/ops/agent/create",
    "Create an agent",
    OWN,
    example={"agentId": "parrot", "config": {"llmOperation": "v/test/ops/llm"}},
)
async def create(call: Call, args: ChangeInput) -> Changed:
    """Create an agent under a name that you have not used."""
    name = own_name(call.caller, args.agent_id)
    agent = await db(agents.create, call.caller.user, name, args.config or {}, args.state)
    return _changed(agent, created=True, warnings=await _warnings(agent))


@operation("v/ops/agent/update", "Update an agent", WRITE)
async def update(call: Call, args: ChangeInput) -> Changed:
    """Merge changes into an agent's config or state. Objects merge; lists, scalars and null replace. A cycle
    that is under way keeps the old config."""
    if args.config is None and args.state is None:
        raise Refused("config or state is required", field="config")
    agent = call.agent
    await db(agents.update, agent, args.config, args.state)
    return _changed(agent, running=agent.status == Agent.Status.RUNNING, warnings=await _warnings(agent))


@operation(
    "v/ops/agent/info", "Describe an agent", READ, state="any", read_only=True, example={"agentId": "support"}
)
def info(call: Call, args: AgentInput) -> Info:
    """An agent's status and config, and how much work it has done and has waiting."""
    agent = call.agent
    described: Info = present(**_summary(agent), config=agent.config, timelineLength=0, state=agent.state)
    return described


@operation("v/ops/agent/list", "List agents", OWN, read_only=True, example={})
def list_agents(call: Call, args: ListInput) -> Listing:
    """Your own agents, by name."""
    mine = Agent.objects.filter(owner=call.caller.user).defer("config", "state").order_by("name")
    shown = mine if args.include_terminated else mine.exclude(status=Agent.Status.TERMINATED)
    return {"agents": [_summary(agent) for agent in shown]}


@operation("v/ops/agent/suspend", "Suspend an agent", WRITE)
def suspend(call: Call, args: SuspendInput) -> Changed:
    """Stop an agent from running until it is resumed. It can still be inspected and stepped."""
    suspension = present(by=call.caller.did, ts=now_ms(), reason=args.reason)
    with agents.locked(call.agent):
        agents.set_status(call.agent, Agent.Status.SUSPENDED, call.agent.error, suspension)
    return _changed(call.agent, suspension=suspension)


@operation("v/ops/agent/resume", "Resume an agent", WRITE)
def resume(call: Call, args: ResumeInput) -> Changed:
    """Let a suspended agent run again, and clear the error that stopped it."""
    with agents.locked(call.agent):
        if call.agent.status != Agent.Status.SUSPENDED:
            raise Refused(f"Agent {call.agent.name} is not suspended")
        agents.set_status(call.agent, Agent.Status.SLEEPING)
    return _changed(call.agent)


@operation("v/ops/agent/delete", "Delete an agent", WRITE, state="any")
def delete(call: Call, args: DeleteInput) -> Changed:
    """Terminate an agent for good. Its record and sessions stay readable unless you also remove it."""
    with agents.locked(call.agent):
        agents.set_status(call.agent, Agent.Status.TERMINATED)
    if args.remove:
        erasure.remove_agent(call.agent, call.job_id)
    return _changed(call.agent, removed=args.remove or None)


def own_name(caller: Caller, reference: str) -> str:
    """The name for a new agent, which can only be the caller's own."""
    owner, name = agents.read_reference(reference, caller.user)
    if owner != caller.user:
        raise Forbidden(f"{caller.did} does not hold agent/create on {reference}")
    return name


def _changed(agent: Agent, **more: Any) -> Changed:
    changed: Changed = present(**agent_ref(agent), status=str(agent.status), **more)
    return changed


def _summary(agent: Agent) -> Summary:
    summary: Summary = present(
        **agent_ref(agent),
        status=agent.status,
        tasks=0,
        awaiting={"input": 0, "auth": 0},
        error=agent.error,
        suspension=agent.suspension,
    )
    return summary


async def _warnings(agent: Agent) -> list[str] | None:
    _, unavailable = await resolve_tools(agent.owner_id, agent.settings)
    return [f"Tool {tool['operation']} is unavailable: {tool['reason']}" for tool in unavailable] or None
