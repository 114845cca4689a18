"""A prompt, and the report that shows it."""

from dataclasses import dataclass
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from agents.harness.request import ModelRequest
from agents.harness.turns import Tokens, Turn


class Budget(TypedDict):
    bytes: int
    used: int
    remaining: int


class Marks(TypedDict):
    """The number of messages up to the end of each band."""

    head: int
    live: int
    conversation: int
    toolLoop: int


class Palette(TypedDict):
    tools: list[dict[str, str]]
    unavailable: list[dict[str, str]]


class Facts(TypedDict):
    model: NotRequired[str]
    responseFormat: NotRequired[Any]
    budget: Budget
    marks: Marks
    cacheMarks: NotRequired[list[int]]
    labels: str
    palette: Palette
    missing: NotRequired[list[str]]
    supplied: NotRequired[list[str]]


class Report(Facts):
    """What the model would be sent."""

    messages: list[Turn]
    tools: NotRequired[list[dict[str, Any]]]
    sessionTokens: NotRequired[Tokens]
    request: NotRequired[dict[str, Any]]
    repairs: NotRequired[list[Any]]


@dataclass(frozen=True)
class Prompt:
    request: ModelRequest
    shown: list[Turn]  # The request's messages, in the report's form.
    facts: Facts
    lead: int  # How many messages come before the frame's conversation.

    def report(self) -> Report:
        report = cast(Report, {"messages": self.shown, **self.facts})
        if self.request.tools:
            report["tools"] = shown_tools(self.request)
        return report


def shown_tools(request: ModelRequest) -> list[dict[str, Any]]:
    return [{key: value for key, value in tool.items() if key != "raw"} for tool in request.tools]
