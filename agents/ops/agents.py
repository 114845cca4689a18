"""Creating, changing, inspecting and deleting agents."""

from typing import Any, NotRequired

from django.db import transaction
from pydantic import Field
from typing_extensions import TypedDict

from agents.errors import Forbidden, Refused
from agents.harness.config import merge
from agents.harness.world import now_ms
from agents.models import Agent
from agents.ops.shapes import AgentId, AgentInput, AgentRef, ConfigChange, agent_ref, present
from agents.runtime import halting
from agents.runtime.authority import FORK, OWN, READ, WRITE, Caller
from agents.runtime.call import Call
from agents.runtime.catalog import resolve_tools
from agents.runtime.registry import Input, operation
from agents.store import agents, erasure, inbox, timeline
from agents.store.threads import db


class ChangeInput(AgentInput):
    config: ConfigChange | None = Field(
        None, description="Harness, model, system prompt, tools, caps and more."
    )
    state: dict[str, Any] | None = Field(None, description="Any data to keep with the agent.")


class UpdateInput(ChangeInput):
    replace: bool = Field(False, description="Take config as the whole config, instead of merging it in.")


class ListInput(Input):
    include_terminated: bool = False


class SuspendInput(AgentInput):
    reason: str | None = None


class ResumeInput(AgentInput):
    auto_wake: bool = Field(True, description="Run queued work at once.")


class DeleteInput(AgentInput):
    remove: bool = Field(False, description="Also erase its sessions and free its name.")


class ForkInput(Input):
    source_id: AgentId
    agent_id: AgentId = Field(description="The new agent's name.")
    config: ConfigChange | None = Field(None, description="Merged over the source's config.")
    include_timeline: bool = False


class Changed(AgentRef):
    status: str
    created: NotRequired[bool]
    forkedFrom: NotRequired[str]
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
async def update(call: Call, args: UpdateInput) -> Changed:
    """Merge changes into an agent's config or state. Objects merge; lists, scalars and null replace. A cycle
    that is under way keeps the old config."""
    if args.config is None and args.state is None:
        raise Refused("config or state is required", field="config")
    agent = call.agent
    await db(agents.update, agent, args.config, args.state, args.replace)
    return _changed(agent, running=agent.status == Agent.Status.RUNNING, warnings=await _warnings(agent))


@operation(
    "v/ops/agent/info", "Describe an agent", READ, state="any", read_only=True, example={"agentId": "support"}
)
def info(call: Call, args: AgentInput) -> Info:
    """An agent's status and config, and how much work it has done and has waiting."""
    agent = call.agent
    summary, length = _summary(agent, inbox.task_counts([agent])), timeline.of(agent).count()
    described: Info = present(**summary, config=agent.config, timelineLength=length, state=agent.state)
    return described


@operation("v/ops/agent/list", "List agents", OWN, read_only=True, example={})
def list_agents(call: Call, args: ListInput) -> Listing:
    """Your own agents, by name."""
    mine = Agent.objects.filter(owner=call.caller.user).defer("config", "state").order_by("name")
    shown = mine if args.include_terminated else mine.exclude(status=Agent.Status.TERMINATED)
    tasks = inbox.task_counts(mine)
    return {"agents": [_summary(agent, tasks) for agent in shown]}


@operation(
    "v/ops/agent/fork",
    "Fork an agent",
    FORK,
    example={"sourceId": "support", "agentId": "terse", "config": {"systemPrompt": "Answer in one line."}},
)
async def fork(call: Call, args: ForkInput) -> Changed:
    """Create an agent with another's config and state, and its timeline if you ask. Sessions and tasks
    are not copied."""
    name, source = own_name(call.caller, args.agent_id), call.agent

    @transaction.atomic
    def copy() -> Agent:
        agent = agents.create(call.caller.user, name, merge(source.config, args.config or {}), source.state)
        if args.include_timeline:
            timeline.copy(source, agent)
        return agent

    agent = await db(copy)
    return _changed(agent, forkedFrom=source.name, created=True, warnings=await _warnings(agent))


@operation("v/ops/agent/suspend", "Suspend an agent", WRITE)
async def suspend(call: Call, args: SuspendInput) -> Changed:
    """Stop an agent until it is resumed. A cycle under way stops, and its chats and tasks fail; messages
    wait. It can still be inspected and stepped."""
    suspension = present(by=call.caller.did, ts=now_ms(), reason=args.reason)
    await halting.suspend(call.agent, suspension)
    return _changed(call.agent, suspension=suspension)


@operation("v/ops/agent/resume", "Resume an agent", WRITE)
def resume(call: Call, args: ResumeInput) -> Changed:
    """Let a suspended agent run again, and clear the error that stopped it."""
    halting.resume(call.agent, wake=args.auto_wake)
    resumed = _changed(call.agent)
    resumed["status"] = Agent.Status.SLEEPING.value  # Even if it has woken since.
    return resumed


@operation("v/ops/agent/delete", "Delete an agent", WRITE, state="any")
async def delete(call: Call, args: DeleteInput) -> Changed:
    """Terminate an agent for good. Its record and sessions stay readable unless you also remove it."""
    await halting.terminate(call.agent)
    if args.remove:
        await db(erasure.remove_agent, call.agent, call.job_id)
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


def _summary(agent: Agent, tasks: dict[int, int]) -> Summary:
    summary: Summary = present(
        **agent_ref(agent),
        status=agent.status,
        tasks=tasks.get(agent.pk, 0),
        awaiting={"input": 0, "auth": 0},
        error=agent.error,
        suspension=agent.suspension,
    )
    return summary


async def _warnings(agent: Agent) -> list[str] | None:
    _, unavailable = await resolve_tools(agent.owner_id, agent.settings)
    return [f"Tool {tool['operation']} is unavailable: {tool['reason']}" for tool in unavailable] or None
