"""Models behind the three providers' APIs, called through their official SDKs."""

from agents.outbound.providers.calls import Probe, complete, probe
from agents.outbound.providers.endpoint import VENDORS, Endpoint, endpoints
from agents.outbound.providers.sdk import client_for

__all__ = ["VENDORS", "Endpoint", "Probe", "client_for", "complete", "endpoints", "probe"]
