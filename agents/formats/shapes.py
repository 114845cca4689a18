"""The types that the rest of Venue relies on, enforced on whatever a file held.

A value of the wrong type moves to `raw.mistyped`, so nothing is lost and nothing breaks a later read.
"""

from collections.abc import Callable
from typing import Any

from agents.formats.transcript import Setup
from agents.formats.wire.fields import Json, as_object, as_string, is_whole

_YEAR_9999 = 253_370_764_800_000
_MAX_COUNT = 10**12  # Sums of these still fit a database's integers.

_Test = Callable[[Any], bool]


def _of(*types: type) -> _Test:
    return lambda value: type(value) in types


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < _MAX_COUNT


def is_tokens(value: Any) -> bool:
    return type(value) is dict and all(map(_is_count, value.values()))


def _is_time(value: Any) -> bool:
    return type(value) is int and 0 <= value < _YEAR_9999


def _is_objects(value: Any) -> bool:
    return type(value) is list and all(type(item) is dict for item in value)


def _is_parts(value: Any) -> bool:
    return _is_objects(value) and all(
        "type" in part and all(type(field) is str for key, field in part.items() if key in _PART_TEXTS)
        for part in value
    )


_PART_TEXTS = frozenset(("type", "text", "mediaType", "data", "url", "format"))
_TEXTS = ("id", "name", "source", "caller", "jobId", "model", "finishReason", "subagent", "added", "summary")
_ENTRY: dict[str, _Test] = {
    **dict.fromkeys(_TEXTS, _of(str)),
    "toolCalls": _is_objects,
    "parts": _is_parts,
    "isError": _of(bool),
    "unreadable": _of(bool),
    "ts": _is_time,
    "created": _is_time,
    "ms": _is_count,
    "turns": _is_count,
    "tokens": is_tokens,
    "kept": lambda value: type(value) is list and all(map(_is_count, value)),
    "items": lambda value: False,
}
_SETTINGS: dict[str, _Test] = {
    "model": _of(str),
    "maxTokens": _is_count,
    "temperature": _of(int, float),
    "topP": _of(int, float),
    "responseFormat": _of(dict, str),
    "providerOptions": lambda value: type(value) is dict and _is_objects(list(value.values())),
}
# Keys of a request body that would have the provider run tools.
_HOSTING = ("tools", "mcp_servers", "web_search_options", "plugins", "container", "prompt")


def mend_entry(entry: Any) -> list[str]:
    """Make an entry a well-typed Turn, in place. Returns the names of the fields that were set aside."""
    _mend_raw(entry)
    mistyped = [key for key, value in entry.items() if key in _ENTRY and not _ENTRY[key](value)]
    for key in mistyped:
        if (value := entry.pop(key)) is not None:
            raw = entry.setdefault("raw", {})
            raw["mistyped"] = {**as_object(raw.get("mistyped")), key: value}
    if "role" not in entry:
        entry.setdefault("summary", "")
        return mistyped
    if type(entry["role"]) is not str or not entry["role"]:
        entry["role"] = as_string(entry["role"]) or "unknown"
    if entry["role"] == "tool":
        entry.setdefault("id", "")
        entry.setdefault("name", "")
    for call in entry.get("toolCalls", ()):
        call["id"], call["name"] = as_string(call.get("id")), as_string(call.get("name"))
        call.setdefault("arguments", {})
        _mend_raw(call)
    return mistyped


def mend_setup(setup: Setup) -> Json:
    """Make a setup well-typed, in place. Returns the settings that were set aside.

    Only what shapes a request is let through, so that no file can choose a provider.
    """
    if setup.system is not None:
        setup.system = as_string(setup.system)
    tool: Any
    for tool in setup.tools or ():
        tool["name"], tool["description"] = as_string(tool.get("name")), as_string(tool.get("description"))
        tool["parameters"] = as_object(tool.get("parameters"))
        _mend_raw(tool)
    settings = setup.settings or {}
    if is_whole(settings.get("maxTokens")):
        settings["maxTokens"] = int(settings["maxTokens"])
    unusable = [key for key, value in settings.items() if key not in _SETTINGS or not _SETTINGS[key](value)]
    aside = {key: settings.pop(key) for key in unusable}
    for format_, options in settings.get("providerOptions", {}).items():
        aside |= {f"providerOptions.{format_}.{key}": options.pop(key) for key in _HOSTING if key in options}
    return aside


def _mend_raw(holder: Json) -> None:
    if "raw" in holder and type(holder["raw"]) is not dict:
        holder["raw"] = {"mistyped": {"raw": holder["raw"]}}
