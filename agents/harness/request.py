"""What a model is asked, before any provider's format is put on it."""

from dataclasses import dataclass, field
from typing import Any

from agents.harness.turns import ToolDefinition, Turn


@dataclass(frozen=True)
class ModelRequest:
    messages: list[Turn]  # Whole turns, with their `parts` and `raw`. They are shared: never change one.
    tools: list[ToolDefinition] = field(default_factory=list)
    # model, maxTokens, temperature, topP and responseFormat, where set. `providerOptions` maps the name
    # of a wire format to further keys of its request body.
    settings: dict[str, Any] = field(default_factory=dict)
    cache_marks: list[int] = field(default_factory=list)  # Indexes of the messages that end a stable prefix.
