"""Everything about an agent that stays fixed for a cycle, resolved and ready for the harness."""

from dataclasses import dataclass, field
from typing import Any

from agents.harness.config import AgentConfig
from agents.harness.turns import ToolDefinition


@dataclass(frozen=True)
class Tool:
    definition: ToolDefinition
    source: str  # "harness", "config" or "recorded"
    operation: str | None = None  # The path that really runs when it is called.

    @property
    def name(self) -> str:
        return self.definition["name"]


@dataclass(frozen=True)
class Profile:
    config: AgentConfig
    did: str
    venue: str
    tools: list[Tool] = field(default_factory=list)  # Operations, or a recorded session's definitions.
    unavailable: list[dict[str, str]] = field(default_factory=list)  # {operation, reason}
    session_id: str | None = None
    # Of a recorded session: its own system prompt and model settings, and what its source did not record.
    system: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    supplied: list[str] = field(default_factory=list)  # What its owner gave in place of a recording.
