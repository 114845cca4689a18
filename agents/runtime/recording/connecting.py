"""Pointing a program at the proxy."""

from agents.errors import Forbidden, NotFound, Refused
from agents.models import Agent
from agents.models.proxy import ProxyKey
from agents.outbound.providers.endpoint import PREFIX, VENDOR_URLS, endpoints
from agents.runtime import models
from agents.store import agents

PING = "venue"  # The route that answers with its key's run, once all calls so far are stored.


def recorded_agent(owner: str, reference: str) -> Agent:
    """The owner's agent of that name, made if need be."""
    named_owner, name = agents.read_reference(reference, owner)
    if named_owner != owner:
        raise Forbidden("You can only record into an agent of your own", field="agentId")
    agent = agents.find_or_make_recorded(owner, name)
    if agent.status == Agent.Status.TERMINATED:
        raise Refused(f"Agent {name} was deleted. Choose another name.", field="agentId")
    require_recorded(agent)
    return agent


def require_recorded(agent: Agent) -> None:
    if not agent.settings.is_recorded:
        raise Refused(f"Agent {agent.name} runs inside Venue. Record under another name.", field="agentId")


def route_url(url: str, key: str, route: str) -> str:
    """A base URL that leads through the proxy. Clients expect OpenAI's to end in /v1."""
    return f"{url}/proxy/{key}/{route}" + ("/v1" if route.startswith("openai") else "")


def environment(url: str, key: str) -> dict[str, str]:
    """The variables that the vendors' SDKs read."""
    return {f"{vendor}_BASE_URL": route_url(url, key, vendor.lower()) for vendor in VENDOR_URLS}


def upstream(key: ProxyKey, route: str, path: str) -> str:
    """Where a request goes: to what its run bound, else to the operator's URL. A request cannot choose."""
    if route.startswith("openai") and path.startswith("/v1/"):
        path = path.removeprefix("/v1")
    if key.upstreams is not None and route in key.upstreams:
        return f"{key.upstreams[route]}{path}"
    if key.upstreams is not None or route.upper() not in VENDOR_URLS:
        raise NotFound(f"the proxy has no route {route}")
    url = endpoints()[PREFIX + route].url
    if url not in VENDOR_URLS.values():  # A server of the operator's own may ask for no key.
        models.endpoint_for(key.agent.owner_id, PREFIX + route)
    return url + path
