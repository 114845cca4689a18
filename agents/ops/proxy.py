"""Connecting a program to the recording proxy, and stopping its calls."""

from agents.ops.shapes import AgentInput, AgentRef, agent_ref
from agents.runtime import address
from agents.runtime.authority import OWN
from agents.runtime.call import Call
from agents.runtime.recording import connecting
from agents.runtime.registry import operation
from agents.store import proxy_keys


class Connected(AgentRef):
    env: dict[str, str]
    key: str


@operation("v/ops/proxy/connect", "Connect a program", OWN, example={"agentId": "shop"})
def connect(call: Call, args: AgentInput) -> Connected:
    """Base URLs that record a program's model calls as sessions of this agent, which is made if need be.
    They hold a new key that can submit to this agent and read nothing. It also works as the bearer token
    of /v1/traces. It is shown only here."""
    agent = connecting.recorded_agent(call.caller.user, args.agent_id)
    key, _ = proxy_keys.create(agent)
    return {**agent_ref(agent), "env": connecting.environment(address.url(), key), "key": key}
