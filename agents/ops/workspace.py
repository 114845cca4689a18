"""The workspace tools: one JSON tree per user, which their agents share."""

from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from agents.runtime.authority import Need
from agents.runtime.call import Call
from agents.runtime.registry import Input, operation
from agents.store import workspace

_READ, _WRITE, _DELETE = (Need(f"crud/{verb}", "path", "path") for verb in ("read", "write", "delete"))
_TYPES = {dict: "Map", list: "Vector", str: "String", bool: "Boolean", int: "Long", float: "Double"}


def _normal(path: str) -> str:
    """Caps are checked against this form, so every spelling of a path gets the same answer."""
    return "/".join(["w", *workspace.segments(path)])


class PathInput(Input):
    path: Annotated[str, AfterValidator(_normal), Field(description="A path such as w/notes/today.")]


class ValueInput(PathInput):
    value: Any = Field(description="Any JSON value.")


class KeysInput(PathInput):
    limit: int = Field(1000, ge=1, description="The most keys to return.")
    offset: int = Field(0, ge=0, description="How many keys to pass over.")


class Value(TypedDict):
    exists: bool
    value: NotRequired[Any]


class Keys(TypedDict):
    exists: bool
    type: str
    count: NotRequired[int]
    keys: NotRequired[list[str]]
    offset: NotRequired[int]


class Written(TypedDict):
    existed: bool


class Appended(Written):
    index: int
    newSize: int


class Deleted(TypedDict):
    deleted: bool


@operation("v/ops/covia/read", "Read a value", _READ, read_only=True, example={"path": "w/orders/4417"})
def read(call: Call, args: PathInput) -> Value:
    """Read the value at a workspace path."""
    value = workspace.read(call.caller.user, args.path)
    return {"exists": False} if value is workspace.ABSENT else {"exists": True, "value": value}


@operation("v/ops/covia/list", "List keys", _READ, read_only=True, example={"path": "w/orders"})
def list_keys(call: Call, args: KeysInput) -> Keys:
    """Say what kind of value is at a workspace path, and list its keys if it is an object."""
    value = workspace.read(call.caller.user, args.path)
    listed: Keys = {"exists": value is not workspace.ABSENT, "type": _TYPES.get(type(value), "Nil")}
    if isinstance(value, dict | list):
        listed["count"] = len(value)
    if isinstance(value, dict):
        listed["keys"], listed["offset"] = list(value)[args.offset : args.offset + args.limit], args.offset
    return listed


@operation("v/ops/covia/write", "Write a value", _WRITE, example={"path": "w/notes/first", "value": "Hello"})
def write(call: Call, args: ValueInput) -> Written:
    """Store a value at a workspace path, in place of whatever is there. Missing parents are made."""
    return {"existed": workspace.write(call.caller.user, args.path, args.value)}


@operation(
    "v/ops/covia/append", "Append to a list", _WRITE, example={"path": "w/notes/log", "value": "Hello"}
)
def append(call: Call, args: ValueInput) -> Appended:
    """Add a value to the end of the list at a workspace path, making the list if there is none."""
    existed, size = workspace.append(call.caller.user, args.path, args.value)
    return {"existed": existed, "index": size - 1, "newSize": size}


@operation("v/ops/covia/delete", "Delete a value", _DELETE, example={"path": "w/notes/first"})
def delete(call: Call, args: PathInput) -> Deleted:
    """Remove the value at a workspace path, with everything beneath it."""
    return {"deleted": workspace.delete(call.caller.user, args.path)}
