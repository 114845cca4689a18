"""Operations as data. One declaration yields the REST route, the MCP tool, the docs page and `venue call`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from agents.errors import NotFound
from agents.runtime.authority import Need

F = TypeVar("F", bound=Callable[..., Any])

# What an operation asks of its agent: "alive" is not terminated, and "awake" is not suspended either.
State = Literal["any", "alive", "awake"]


class Input(BaseModel):
    """An operation's input. Fields are snake_case here and camelCase on the wire."""

    model_config = ConfigDict(strict=True, extra="forbid", alias_generator=to_camel, defer_build=True)


@dataclass(frozen=True)
class Operation:
    path: str
    title: str
    description: str
    function: Callable[..., Any]  # (Call, input) -> output. A plain function runs on a store thread.
    input: type[Input]
    output: Any
    need: Need
    state: State = "alive"
    job: bool = False  # It leaves a job record through every door.
    # For work that a cycle does: (Call, input) stores the job and queues it, and `function` only waits.
    accept: Callable[..., None] | None = None
    read_only: bool = False
    example: dict[str, Any] | None = None  # An input that works on the demo, for the docs page.

    @property
    def tool_name(self) -> str:
        return "_".join(part for part in self.path.split("/")[1:] if part != "ops").replace("-", "_")

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        return _schema(self.input) | {"type": "object"}

    @cached_property
    def output_schema(self) -> dict[str, Any]:
        return _schema(self.output)


OPERATIONS: dict[str, Operation] = {}
# By prefix, what makes the operations that are not declared one by one, such as a tool server's.
FAMILIES: dict[str, Callable[[str], Operation]] = {}


def operation(path: str, title: str, need: Need, **options: Any) -> Callable[[F], F]:
    """Declare `function(call, args)`. Its docstring is the description, and its types are the schemas."""

    def declare(function: F) -> F:
        types = get_type_hints(function, include_extras=True)
        paragraphs = inspect.cleandoc(function.__doc__ or "").split("\n\n")
        description = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
        OPERATIONS[path] = Operation(
            path, title, description, function, types["args"], types["return"], need, **options
        )
        return function

    return declare


def lookup(path: str) -> Operation:
    path = path.removeprefix("/")
    if found := OPERATIONS.get(path):
        return found
    for prefix, make in FAMILIES.items():
        if path.startswith(prefix):
            return make(path)
    raise NotFound(f"Unknown operation {path[:200]}", field="operation")


def by_tool_name(name: str) -> Operation | None:
    return next((op for op in OPERATIONS.values() if op.tool_name == name), None)


class _Plain(GenerateJsonSchema):
    """Optional keys are left out rather than null, so schemas say neither `null` nor `default: null`."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().default_schema(schema)
        return {key: value for key, value in described.items() if (key, value) != ("default", None)}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _schema(shape: Any) -> dict[str, Any]:
    """Self-contained, with no `$ref`: many models and MCP clients follow none."""
    schema = TypeAdapter(shape).json_schema(schema_generator=_Plain)
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        target = definitions[node["$ref"].rsplit("/", 1)[1]] if "$ref" in node else {}
        merged = {key: value for key, value in (target | node).items() if key != "$ref"}
        return {
            key: inline(value) for key, value in merged.items() if key != "title" or isinstance(value, dict)
        }

    return dict(inline(schema))
