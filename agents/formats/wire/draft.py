"""The copy of a request that is repaired for one provider, and the list of what was changed."""

from dataclasses import dataclass, field
from typing import Any, NotRequired

from typing_extensions import TypedDict

from agents.formats.wire.fields import Json, as_object, as_string
from agents.harness.request import ModelRequest
from agents.harness.turns import ToolDefinition, Turn


class Repair(TypedDict):
    rule: str
    message: str
    index: NotRequired[int]  # In the request's messages.


@dataclass(frozen=True)
class Written:
    body: Json
    repairs: list[Repair]
    names: dict[str, str]  # The real name of each tool that was sent under another.


# A turn with its index in the request's messages; None for one that a repair added.
Message = tuple[int | None, Turn]


@dataclass
class Draft:
    """The lists are the draft's own, but the turns in them are shared: a repair replaces a turn."""

    format: str
    messages: list[Message]
    tools: list[ToolDefinition]
    settings: Json
    cache_marks: list[int]
    repairs: list[Repair] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    to_send: bool = False  # To a server, rather than into a file.

    @classmethod
    def of(cls, request: ModelRequest, format_: str) -> "Draft":
        messages: list[Message] = [*enumerate(request.messages)]
        return cls(format_, messages, [*request.tools], {**request.settings}, request.cache_marks)

    @property
    def model(self) -> str:
        return as_string(self.settings.get("model")).lower()

    @property
    def options(self) -> Json:
        """Further keys of the request body."""
        return as_object(as_object(self.settings.get("providerOptions")).get(self.format))

    @options.setter
    def options(self, options: Json) -> None:
        self.settings["providerOptions"] = {self.format: options}

    def report(self, rule: str, message: str, index: int | None = None) -> None:
        repair: Repair = {"rule": rule, "message": message}
        if index is not None:
            repair["index"] = index
        self.repairs.append(repair)

    def change(self, position: int, turn: Turn, rule: str, message: str) -> None:
        index = self.messages[position][0]
        self.messages[position] = (index, turn)
        self.report(rule, message, index)


def without(holder: Any, *keys: str) -> Any:
    return {key: value for key, value in holder.items() if key not in keys}


def quoted(text: str) -> str:
    """An id or a name for a message, which stays short whatever was recorded."""
    return f'"{text}"' if len(text) <= 48 else f'"{text[:32]}…{text[-12:]}"'
