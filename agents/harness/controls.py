"""The control tools, which act on the cycle itself rather than on the world."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from typing_extensions import TypedDict

from agents.errors import Refused
from agents.harness.frame import Frame
from agents.harness.profile import Profile
from agents.harness.schemas import conforming
from agents.harness.world import Answer

Subgoal = Callable[[Frame], Awaitable[Answer]]
COMPACTED = "compacted"

# Name: (the argument that holds the payload, or None for all of them; the outcome; the result's status)
TERMINALS = {
    "complete_task": ("result", "complete", "COMPLETE"),
    "fail_task": ("error", "failed", "FAILED"),
    "complete": (None, "complete", "complete"),
    "fail": (None, "failed", "failed"),
}


class Terminal(TypedDict):
    status: str  # "complete" or "failed"
    value: Any


async def skip_subgoal(child: Frame) -> Answer:
    return Answer("[not executed by agent:step] A subgoal would call the model.", "none")


@dataclass
class Controls:
    """Runs one reply's control calls, and keeps what they decided."""

    profile: Profile
    frame: Frame
    text: str  # The reply's own text, which stands in for an empty payload.
    subgoal: Subgoal
    terminal: Terminal | None = None
    summary: str | None = None

    async def run(self, name: str, arguments: dict[str, Any]) -> Answer:
        try:
            if name in TERMINALS:
                return self._finish(name, arguments)
            if name == "compact":
                self.summary = _required_text(arguments, "summary")
                return Answer({"status": COMPACTED})
            child = self.frame.child(_required_text(arguments, "description"))
        except Refused as rejection:
            return Answer(f"Error: {rejection}")
        # Outside the try: a model that fails in a subgoal fails the cycle, not this call.
        return await self.subgoal(child)

    def _finish(self, name: str, arguments: dict[str, Any]) -> Answer:
        key, outcome, status = TERMINALS[name]
        if key and not self.frame.task_open:
            raise Refused("there is no open task")
        value = arguments.get(key) if key else arguments
        if _is_blank(value):
            value = self.text
        if _is_blank(value):
            raise Refused(f"{name} needs {key or 'a result'}, in its arguments or as the reply's text")
        if (schema := self._schema(name)) is not None:
            value = conforming(value, schema)
        self.terminal = {"status": outcome, "value": value}
        return Answer({"status": status})

    def _schema(self, name: str) -> dict[str, Any] | None:
        if name == "complete_task" and self.frame.task and self.frame.task.strict:
            return self.frame.task.schema
        return self.profile.config.output_schema if name == "complete" and not self.frame.ancestry else None


def _is_blank(value: Any) -> bool:
    return value is None or value == {} or (isinstance(value, str) and not value.strip())


def _required_text(arguments: dict[str, Any], key: str) -> str:
    text = arguments.get(key)
    if not isinstance(text, str) or not text.strip():
        raise Refused(f"{key} is required")
    return text
