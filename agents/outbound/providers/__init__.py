"""Models behind the three providers' APIs, called through their official SDKs."""

from agents.outbound.providers.calls import Probe, complete, probe
from agents.outbound.providers.endpoint import VENDORS, Endpoint, endpoints

__all__ = ["VENDORS", "Endpoint", "Probe", "complete", "endpoints", "probe"]
