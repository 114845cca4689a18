"""Caps: what an agent's tool calls may touch."""

from agents.errors import Forbidden
from agents.harness.config import Cap


def require(caps: list[Cap] | None, ability: str, resource: str, owner: str) -> None:
    """Raise unless one cap covers both the ability and the resource. No caps at all allow everything."""
    if caps is None:
        return
    wanted = _in_namespace(resource, owner)
    for cap in caps:
        able = cap.can == "*" or _covers(cap.can, ability)
        if able and (not cap.resource or _covers(_in_namespace(cap.resource, owner), wanted)):
            return
    held = "; ".join(map(describe, caps)) or "none"
    raise Forbidden(f"Capability denied: this needs {ability} on {resource}. Caps held: {held}")


def describe(cap: Cap) -> str:
    return f"{cap.can} on {cap.resource or 'every resource'}"


def _in_namespace(path: str, owner: str) -> str:
    return path if path.startswith("did:") else f"{owner}/{path.lstrip('/')}"


def _covers(prefix: str, path: str) -> bool:
    return f"{path}/".startswith(f"{prefix.rstrip('/')}/")
