"""An agent's config: its keys, their defaults, and how two configs merge."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel

from agents.errors import Refused
from agents.harness.flavours import FLAVOURS, GOALTREE, LLMAGENT, RECORDED, Flavour
from agents.harness.schemas import check_schema
from agents.harness.turns import ToolDefinition
from agents.harness.validation import validated

Schema = Annotated[dict[str, Any], AfterValidator(check_schema)]

_OPERATORS = "providers and their keys are set by the operator, in the environment or venue.toml"
_UNSUPPORTED = {
    "url": _OPERATORS,
    "apiKey": _OPERATORS,
    "loads": "pin entries with config.context instead",
    "definition": "give the config itself",
    "outputPath": "read the job's output instead",
}
_SHORTEST_TIMEOUT_MS = 1000
_LONGEST_TIMEOUT_MS = 7 * 24 * 3600 * 1000


class _Shape(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow", alias_generator=to_camel, defer_build=True)


def _string_as(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _pinned(value: Any) -> Any:
    if isinstance(value, str):
        is_path = value.startswith(("w/", "/w/")) and "\n" not in value
        return {"ref" if is_path else "text": value}
    if isinstance(value, dict) and (value.get("text") is None) == (value.get("ref") is None):
        raise ValueError("must have either text or ref")
    return value


class Cap(_Shape):
    # A mistyped `with` would otherwise cover every resource.
    model_config = ConfigDict(extra="forbid")

    resource: str | None = Field(None, alias="with")
    can: str


class ToolEntry(_Shape):
    operation: str
    name: str | None = None
    description: str | None = None


class Pinned(_Shape):
    text: str | None = None
    ref: str | None = None
    label: str | None = None


class Output(_Shape):
    shape: Schema = Field(alias="schema")


class Outputs(_Shape):
    complete: Output
    fail: Output | None = None


class Definition(_Shape):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object"}

    def plain(self) -> ToolDefinition:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class Budget(_Shape):
    bytes: int = Field(180_000, ge=1)


class ModelProfile(_Shape):
    budget: Budget = Budget.model_construct()


class AgentConfig(_Shape):
    operation: str = LLMAGENT.path
    llm_operation: str | None = None
    model: str | None = None
    max_tokens: int | None = Field(None, ge=1)
    temperature: int | float | None = None
    top_p: int | float | None = None
    provider_options: dict[str, dict[str, Any]] | None = None
    system_prompt: str | None = None
    tools: list[Annotated[ToolEntry, _string_as("operation")]] = []
    tool_definitions: list[Definition] | None = None
    caps: list[Cap] | None = None
    accepts: Any = "owner"
    context: list[Annotated[Pinned, BeforeValidator(_pinned)]] = []
    outputs: Outputs | None = None
    response_format: Any = None
    max_tool_iterations: int | None = Field(None, ge=1)
    tool_call_timeout_ms: int = Field(0, le=_LONGEST_TIMEOUT_MS)
    llm_timeout_ms: int = Field(0, le=_LONGEST_TIMEOUT_MS)
    model_profile: ModelProfile = ModelProfile.model_construct()

    @field_validator("operation")
    @classmethod
    def _known_harness(cls, path: str) -> str:
        if path not in FLAVOURS:
            raise ValueError(f"must be one of {', '.join(FLAVOURS)}")
        return path

    @field_validator("accepts")
    @classmethod
    def _known_admission(cls, accepts: Any) -> Any:
        listed = isinstance(accepts, list) and all(
            isinstance(did, str) and (did == "venue" or did.startswith("did:")) for did in accepts
        )
        if not listed and accepts not in ("owner", "venue", "anyone"):
            raise ValueError("must be owner, venue, anyone, or a list of DIDs")
        return accepts

    @field_validator("response_format")
    @classmethod
    def _known_format(cls, form: Any) -> Any:
        if isinstance(form, dict) and isinstance(form.get("schema"), dict):
            check_schema(form["schema"])
        elif not isinstance(form, str):
            raise ValueError("must be a string or {name?, schema}")
        return form

    @field_validator("temperature", "top_p", mode="before")
    @classmethod
    def _number(cls, value: Any) -> Any:
        if type(value) not in (int, float):
            raise ValueError("must be a number")
        return value

    @property
    def flavour(self) -> Flavour:
        return FLAVOURS[self.operation]

    @property
    def is_recorded(self) -> bool:
        return self.flavour is RECORDED

    @property
    def controls(self) -> list[str]:
        """The control tools that it asks for and its harness has."""
        return [entry.operation for entry in self.tools if entry.operation in self.flavour.controls]

    @property
    def iterations(self) -> int:
        return self.max_tool_iterations or self.flavour.max_iterations

    @property
    def tool_timeout(self) -> int:
        return self.tool_call_timeout_ms if self.tool_call_timeout_ms >= _SHORTEST_TIMEOUT_MS else 300_000

    @property
    def model_timeout(self) -> int:
        return self.llm_timeout_ms if self.llm_timeout_ms >= _SHORTEST_TIMEOUT_MS else 120_000

    @property
    def output_schema(self) -> dict[str, Any] | None:
        """What a goaltree's root must complete with."""
        if self.flavour is not GOALTREE:
            return None
        if self.outputs:
            return self.outputs.complete.shape
        return self.response_format["schema"] if isinstance(self.response_format, dict) else None


def refuse_unsupported(config: dict[str, Any]) -> dict[str, Any]:
    for key, remedy in _UNSUPPORTED.items():
        if config.get(key) is not None:
            raise Refused(f"config.{key} is not accepted: {remedy}", field=f"config.{key}")
    return config


def read_config(config: dict[str, Any]) -> AgentConfig:
    """Check a config and fill in its defaults. A null counts as absent."""
    given = {key: value for key, value in refuse_unsupported(config).items() if value is not None}
    return validated(AgentConfig.model_validate, given, "config")


def merge(base: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    """Objects merge recursively; lists, scalars and null replace."""
    merged = dict(base)
    for key, value in change.items():
        both_objects = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both_objects else value
    return merged
