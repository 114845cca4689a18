"""Pointing a program at the proxy."""

from contextlib import suppress

from agents.errors import Refused
from agents.harness.flavours import RECORDED
from agents.models import Agent
from agents.store import agents


def recorded_agent(owner: str, reference: str) -> Agent:
    """The owner's agent of that name, made if need be."""
    named_owner, name = agents.read_reference(reference, owner)
    if named_owner != owner:
        raise Refused("You can only record into an agent of your own", field="agentId")
    if agents.find(owner, name) is None:
        with suppress(Refused):  # Two programs that start together share the one that is made first.
            agents.create(owner, name, {"operation": RECORDED.path})
    agent = agents.find(owner, name)
    if agent is None or agent.status == Agent.Status.TERMINATED:
        raise Refused(f"Agent {name} was deleted. Choose another name.", field="agentId")
    if agent.config.get("operation", "").removeprefix("/") != RECORDED.path:
        raise Refused(f"Agent {name} runs inside Venue. Record under another name.", field="agentId")
    return agent


def environment(url: str, key: str) -> dict[str, str]:
    """The variables that the vendors' SDKs read."""
    return {
        "OPENAI_BASE_URL": f"{url}/proxy/{key}/openai/v1",
        "ANTHROPIC_BASE_URL": f"{url}/proxy/{key}/anthropic",
    }
