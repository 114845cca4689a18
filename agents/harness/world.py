"""What the harness is handed in place of doing I/O: tools, a model, a recorder and a clock."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from agents.harness.profile import Profile
from agents.harness.prompt import Prompt
from agents.harness.turns import Part, ToolCall, Turn


@dataclass(frozen=True)
class Answer:
    """A call's result, and where it came from: "live", "given", "recorded" or "none"."""

    result: Any
    source: str = "live"
    failed: bool = False  # For a failure that the result itself does not show.
    parts: list[Part] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)  # Further keys for the call's report.


class Tools(Protocol):
    async def known(self, calls: Sequence[ToolCall]) -> Mapping[str, Answer]:
        """By call id, the answers that need no run: those given by the user or found in a recording."""

    async def run(self, operation: str, arguments: dict[str, Any]) -> Answer:
        """Run an operation as the agent, under its caps. Whatever it raises fails that call alone."""

    async def read(self, paths: Sequence[str]) -> Mapping[str, Any]:
        """The value at each workspace path that exists."""


class Model(Protocol):
    @property
    def path(self) -> str: ...

    async def __call__(self, prompt: Prompt, /) -> Turn: ...


Recorder = Callable[[Sequence[Turn]], Awaitable[None]]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


async def keep_nothing(entries: Sequence[Turn]) -> None:
    """The recorder of steps, queries and subgoals."""


@dataclass(frozen=True)
class Harness:
    profile: Profile
    tools: Tools
    max_calls: int  # In one reply.
    record: Recorder = keep_nothing
    now: Callable[[], int] = now_ms
