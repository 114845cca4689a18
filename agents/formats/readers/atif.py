"""The Agent Trajectory Interchange Format, which Harbor and others write."""

from collections.abc import Iterator
from typing import Any

from agents.formats.readers.exchanges import read_tools
from agents.formats.readers.values import (
    Keys,
    annotate,
    compaction,
    content_key,
    flag_failures,
    object_at,
    text_at,
    time_of,
    tokens_of,
    transcript_of,
    without,
)
from agents.formats.source import Source
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.blocks import Block, Call, Text, media_part, turn_from, unknown_part
from agents.formats.wire.calls import name_results, read_call, read_result
from agents.formats.wire.fields import Json, as_list, as_object, as_string, keep, kept
from agents.harness.turns import Turn, text_of

FORMAT = "atif"

_READ_KEYS = (
    "source",
    "message",
    "reasoning_content",
    "tool_calls",
    "observation",
    "timestamp",
    "model_name",
)


def recognises(record: Any) -> bool:
    first = record[0] if isinstance(record, list) and record else record
    return (text_at(first, "schema_version") or "").startswith("ATIF") and "steps" in first


def read(source: Source) -> Iterator[Transcript]:
    keys = Keys()
    for record in source.records():
        if not recognises(record):
            source.set_aside("it is not an ATIF trajectory")
            continue
        for trajectory in map(as_object, as_list(record)):
            transcript = _read_trajectory(trajectory)
            transcript.key = keys.distinct(
                content_key(transcript, text_at(trajectory, "trajectory_id", "session_id"))
            )
            yield from _with_subagents(transcript, trajectory)


def _read_trajectory(trajectory: Json) -> Transcript:
    agent = object_at(trajectory, "agent")
    model = text_at(agent, "model_name")
    turns = [turn for step in as_list(trajectory.get("steps")) for turn in _read_step(step, model)]
    flag_failures(name_results(turns))
    setup = Setup(
        None, read_tools(agent.get("tool_definitions")) or None, {"model": model} if model else None
    )
    transcript = transcript_of(turns, setup)
    transcript.program = text_at(agent, "name")
    transcript.raw |= without(trajectory, "steps", "subagent_trajectories")
    transcript.raw["agent"] = without(agent, "tool_definitions")
    if following := text_at(trajectory, "continued_trajectory_ref"):
        transcript.warnings.append(f"the run goes on in {following}, which is imported on its own")
    return transcript


def _with_subagents(transcript: Transcript, trajectory: Json) -> Iterator[Transcript]:
    embedded = [as_object(item) for item in as_list(trajectory.get("subagent_trajectories"))]
    children = [_read_trajectory(item) for item in embedded]
    for number, child in enumerate(children):
        child.key, child.parent = f"{transcript.key}/{number}", transcript.key
    by_id = {text_at(item, "trajectory_id"): child for item, child in zip(embedded, children, strict=True)}
    for index, entry in enumerate(transcript.entries):
        for reference in as_list(kept(entry, FORMAT).get("subagent_trajectory_ref")):
            if (own_id := text_at(reference, "trajectory_id")) and own_id in by_id:
                by_id[own_id].parent_call = entry.get("id") or None
                transcript.subagents[index] = by_id[own_id].key
            elif path := text_at(reference, "trajectory_path"):
                transcript.warnings.append(
                    f"turn {index}: its subagent is in {path}, which is imported on its own"
                )
    yield transcript
    for child, item in zip(children, embedded, strict=True):
        yield from _with_subagents(child, item)


def _read_step(step: Any, model: str | None) -> list[Turn]:
    if not isinstance(step, dict):
        return [{"role": "unknown", "content": step}]
    source, ts = text_at(step, "source") or "unknown", time_of(step.get("timestamp"))
    blocks = [_read_block(block) for block in as_list(step.get("message")) if block != ""]
    if thinking := text_at(step, "reasoning_content"):
        blocks.insert(0, {"type": "thinking", "text": thinking})
    blocks += [_read_call(as_object(call)) for call in as_list(step.get("tool_calls"))]
    turn = turn_from("assistant" if source == "agent" else source, blocks)
    results = [_read_result(result) for result in as_list(object_at(step, "observation").get("results"))]
    rest = without(step, *_READ_KEYS)
    if object_at(step, "extra", "context_management").get("boundary") == "replace":
        record = compaction("\n".join(filter(None, map(text_of, results))) or text_of(turn), ts)
        keep(record, FORMAT, step)
        return [record]
    if source == "agent":
        annotate(turn, model=text_at(step, "model_name") or model)
    if not step.get("is_copied_context"):  # An earlier file has counted those.
        metrics = object_at(step, "metrics")
        sent, said, read = map(metrics.get, ("prompt_tokens", "completion_tokens", "cached_tokens"))
        written = object_at(metrics, "extra").get("cache_creation_input_tokens")
        annotate(turn, tokens=tokens_of(sent, said, read, written))
    annotate(turn, ts=ts)
    keep(turn, FORMAT, rest)
    return [turn, *results]


def _read_call(call: Json) -> Call:
    known = ("tool_call_id", "function_name", "arguments")
    call_id, name, arguments = map(call.get, known)
    return Call(read_call(call_id, name, arguments, FORMAT, without(call, *known)))


def _read_result(result: Any) -> Turn:
    fields = result if isinstance(result, dict) else {"content": result}
    turn = read_result(fields.get("source_call_id"), fields.get("content"), _read_block)
    keep(turn, FORMAT, without(fields, "source_call_id", "content"))
    return turn


def _read_block(block: Any) -> Block:
    match block:
        case {"type": "text", "text": str(text)}:
            return Text(text)
        case {"type": "image" | "audio" as kind, "source": {"path": str(path), **rest}}:
            return media_part("image" if kind == "image" else "file", FORMAT, path, as_object(rest))
        case dict():
            return unknown_part(FORMAT, block)
    return Text(as_string(block))
