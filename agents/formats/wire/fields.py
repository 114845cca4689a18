"""Reading JSON of unknown quality, and keeping the fields that have no place in a turn."""

from collections.abc import Mapping
from typing import Any

from agents import jsontext

Json = dict[str, Any]


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """A list as it is, nothing as no items, and any other value as the only item."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def as_string(value: Any) -> str:
    return "" if value is None else jsontext.as_text(value)


def as_count(value: Any) -> int:
    return max(int(value), 0) if is_whole(value) else 0


def is_whole(value: Any) -> bool:
    """A log that passed through a data frame or a spreadsheet spells 12 as 12.0 or "12"."""
    if type(value) is str:
        return len(value) < 20 and value.isdecimal()
    return type(value) is int or (type(value) is float and value.is_integer())


def others(source: Json, *known: str) -> Json:
    """The fields besides `known` that say something.

    Cache marks are left out: clients move them on every request, and a turn must stay the same turn.
    """
    return {
        key: value
        for key, value in source.items()
        if key not in known and key != "cache_control" and value is not None and value != []
    }


def keep(holder: Any, key: str, value: Any) -> None:
    """Put a value, unless it is empty, in the `raw` of a turn, call or tool definition."""
    if value:
        holder.setdefault("raw", {})[key] = value


def kept(holder: Mapping[str, Any], key: str) -> Json:
    """What `keep` put there. Turns also come from files and editors, so the shape is checked."""
    raw = holder.get("raw")
    return as_object(raw.get(key)) if isinstance(raw, dict) else {}
