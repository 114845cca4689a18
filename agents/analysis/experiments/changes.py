"""A prompt's material with some parts changed: as a trial for the harness, or as a fix for the user."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.experiments.parts import Material, Part, spans_by_key
from agents.analysis.experiments.passages import Span, cut
from agents.harness.profile import Profile, Tool
from agents.harness.turns import Turn, is_record, text_of

BLANK = "[omitted]"


class Fix(TypedDict):
    edits: list[dict[str, Any]]  # For session/fork.
    config: NotRequired[dict[str, Any]]  # For agent/update, or for one sample.


def trial(material: Material, parts: Collection[Part]) -> tuple[Profile, list[Turn]]:
    edits = _edits(material, parts)
    entries = {index: edits.get(index, turn) for index, turn in material.visible.items()}
    if restored := _restored(material, parts):
        record = next(iter(entries))
        entries = {record: entries.pop(record), **dict(sorted((restored | entries).items()))}
    turns = [turn for turn in entries.values() if turn is not None]
    # A model continues a prompt that ends with its own words, and some providers refuse one.
    if not turns or (_ends_with_reply(turns) and not _ends_with_reply([*material.visible.values()])):
        turns.append({"role": "user", "content": BLANK})
    config = material.profile.config.model_copy(update=_settings(material, parts))
    return replace(material.profile, config=config, tools=_tools(material, parts)), turns


def fix(material: Material, parts: Collection[Part]) -> Fix:
    edits = _edits(material, parts)
    if restored := _restored(material, parts):
        index, record = next(iter(material.visible.items()))
        edits[index] = {
            "summary": record["summary"] or BLANK,
            "kept": sorted({*record.get("kept", ()), *restored}),
        }
    settings, config = _settings(material, parts), dict[str, Any]()
    if "system_prompt" in settings:
        config["systemPrompt"] = settings["system_prompt"]
    if "context" in settings:
        config["context"] = [entry.model_dump(exclude_none=True) for entry in settings["context"]]
    if spans_by_key(parts, "tool", "description"):
        config |= _tools_config(material.profile, _tools(material, parts))
    listed = [{"index": index, "turn": turn} for index, turn in sorted(edits.items())]
    return {"edits": listed, "config": config} if config else {"edits": listed}


def _edits(material: Material, parts: Collection[Part]) -> dict[int, Turn | None]:
    edits: dict[int, Turn | None] = {}
    for index, spans in spans_by_key(parts, "turn").items():
        turn = material.visible[index]
        needed = (
            is_record(turn) or turn["role"] == "tool" or "toolCalls" in turn or index == material.question
        )
        edits[index] = _shortened(turn, spans) if needed or None not in spans else None
    return edits | {index: None for part in parts if part.kind == "calls" for index in part.batch}


def _restored(material: Material, parts: Collection[Part]) -> dict[int, Turn | None]:
    """A part that is one result of a batch brings back the others blank."""
    archived = [part for part in parts if part.kind == "archived"]
    whole: set[int] = set()
    for part in archived:
        whole.update(part.batch if part.key in part.batch[:1] else (*part.batch[:1], part.key))
    indexes = whole | {index for part in archived for index in part.batch}
    archive = material.archive
    return {i: archive[i] if i in whole else _shortened(archive[i], [None]) for i in indexes}


def _without(text: str, spans: list[Span | None]) -> str:
    return (None not in spans and cut(text, filter(None, spans))) or BLANK


def _shortened(turn: Turn, spans: list[Span | None]) -> Turn:
    text = _without(text_of(turn), spans)
    if is_record(turn):
        return {**turn, "summary": text}
    if "structuredContent" in turn and None not in spans and not isinstance(turn["structuredContent"], str):
        return {**turn, "structuredContent": jsontext.loads(text)}
    gone = {"structuredContent"} | ({"parts"} if None in spans and turn["role"] != "assistant" else set())
    return cast(Turn, {key: value for key, value in turn.items() if key not in gone} | {"content": text})


def _settings(material: Material, parts: Collection[Part]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if spans := [part.span for part in parts if part.kind == "system" and part.span]:
        settings["system_prompt"] = cut(material.system, spans)
    if gone := spans_by_key(parts, "context"):
        settings["context"] = [e for n, e in enumerate(material.profile.config.context) if n not in gone]
    return settings


def _tools(material: Material, parts: Collection[Part]) -> list[Tool]:
    gone, shortened = spans_by_key(parts, "tool"), spans_by_key(parts, "description")

    def described(tool: Tool, spans: list[Span | None]) -> Tool:
        description = _without(tool.definition["description"], spans)
        return replace(tool, definition={**tool.definition, "description": description})

    tools = ((n, tool) for n, tool in enumerate(material.profile.tools) if n not in gone)
    return [described(tool, shortened[n]) if n in shortened else tool for n, tool in tools]


def _tools_config(profile: Profile, tools: list[Tool]) -> dict[str, Any]:
    config = profile.config
    controls = [entry.operation for entry in config.tools if entry.operation in config.flavour.controls]
    live = [
        {"operation": tool.operation, "name": tool.name, "description": own}
        for tool in tools
        for own in [tool.definition["description"].removeprefix(f"Operation: {tool.operation}\n\n")]
        if tool.source != "recorded"
    ]
    changed: dict[str, Any] = {"tools": [*controls, *live]} if config.tools else {}
    if config.is_recorded:
        changed["toolDefinitions"] = [tool.definition for tool in tools if tool.source == "recorded"]
    return changed


def _ends_with_reply(turns: list[Turn]) -> bool:
    spoken = (turn.get("role", "assistant") for turn in reversed(turns) if turn.get("role") != "system")
    return next(spoken, "assistant") == "assistant"
