"""A behaviour: something that a reply does or does not do."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from agents import jsontext
from agents.harness.turns import Turn, text_of

Word = Annotated[str, Field(min_length=1)]


class _Doing(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)

    tool: Word | None = Field(None, description="The reply calls this tool.")
    arguments: dict[str, Any] | None = Field(None, description="With at least these arguments.")
    text: Word | None = Field(None, description="The reply's text contains this, in any case.")

    @model_validator(mode="after")
    def _names_one_thing(self) -> "_Doing":
        named = [key for key in self.model_fields_set - {"arguments"} if getattr(self, key) is not None]
        if len(named) != 1 or (self.arguments is not None and self.tool is None):
            raise ValueError("must be {tool, arguments?}, {text} or {not: one of those}")
        return self

    def shown_by(self, reply: Turn) -> bool:
        if self.text is not None:
            return self.text.casefold() in text_of(reply).casefold()
        named = (call for call in reply.get("toolCalls", ()) if call["name"] == self.tool)
        return any(not self.arguments or holds(call["arguments"], self.arguments) for call in named)

    def __str__(self) -> str:
        if self.text is not None:
            return f"says “{self.text}”"
        return f"calls {self.tool}" + (f" with {jsontext.dumps(self.arguments)}" if self.arguments else "")


class Behaviour(_Doing):
    opposite: _Doing | None = Field(None, alias="not", description="The reply does not do this.")

    @property
    def doing(self) -> _Doing:
        return self.opposite or self

    def shown_by(self, reply: Turn) -> bool:
        return not self.opposite.shown_by(reply) if self.opposite else super().shown_by(reply)

    def verdict(self, reply: Turn) -> bool | None:
        """None for a reply that was cut off before it could tell."""
        cut_off = reply.get("finishReason") == "length"
        return None if cut_off and not self.doing.shown_by(reply) else self.shown_by(reply)

    def __str__(self) -> str:
        if not self.opposite:
            return super().__str__()
        verb, _, rest = str(self.opposite).partition(" ")
        return f"does not {verb.removesuffix('s')} {rest}"


def holds(value: Any, wanted: Any) -> bool:
    """Equal, except that an object may have further keys."""
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(k in value and holds(value[k], v) for k, v in wanted.items())
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(holds, value, wanted))
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)
