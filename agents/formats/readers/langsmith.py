"""LangSmith runs, as its client lists them: flat, or nested under `child_runs`."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from agents.formats.readers import langchain
from agents.formats.readers.exchanges import read_saved_response, setup_from
from agents.formats.readers.lists import plain_turns, read_conversation
from agents.formats.readers.traces.gathering import gathered
from agents.formats.readers.traces.steps import ModelCall, Step, ToolRun
from agents.formats.readers.traces.stitching import stitch
from agents.formats.readers.values import (
    Keys,
    annotate,
    digest,
    object_at,
    text_at,
    time_of,
    tokens_of,
    without,
)
from agents.formats.readers.wrappers import Conversation, find, is_message, is_response
from agents.formats.source import Source
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.calls import read_call
from agents.formats.wire.fields import Json, as_list, as_object, as_string, keep
from agents.harness.turns import Tokens, Turn, tool_turn

FORMAT = "langsmith"

# What is read into turns, and what every run of a trace repeats.
_READ_KEYS = ("inputs", "outputs", "child_runs", "extra", "metadata", "serialized", "manifest", "events")


def recognises(record: Any) -> bool:
    return _runs_in(record) is not None


def read(source: Source) -> Iterator[Transcript]:
    keys = Keys()
    for runs in gathered(source, _runs_in, itemgetter("trace_id"), lambda run: as_list(_thread_of(run))):
        for transcript in stitch(map(_read_run, runs)):
            transcript.key = keys.distinct(transcript.key)
            yield transcript


def _runs_in(record: Any) -> list[Json] | None:
    pending = as_list(record["runs"] if isinstance(record, dict) and "runs" in record else record)
    if not pending or not text_at(pending[0], "run_type") or "inputs" not in pending[0]:
        return None
    runs = [_with_ids(run, {}) for run in pending if isinstance(run, dict)]
    for run in runs:  # The list grows as children are found.
        runs += [_with_ids(child, run) for child in as_list(run.get("child_runs")) if isinstance(child, dict)]
    return runs


def _with_ids(run: Json, parent: Json) -> Json:
    own_id = text_at(run, "id") or digest(run)
    ancestors = [parent.get("id", ""), *as_list(run.get("parent_run_ids"))]  # The root comes first.
    parent_id = text_at(run, "parent_run_id") or as_string(ancestors[-1])
    trace = text_at(run, "trace_id") or parent.get("trace_id") or parent_id or own_id
    return {**run, "id": own_id, "parent_run_id": parent_id, "trace_id": trace}


def _thread_of(run: Json) -> str | None:
    """A run's own `session_id` is its project's."""
    return text_at(run, "thread_id") or text_at(_metadata(run), "thread_id", "session_id", "conversation_id")


def _metadata(run: Json) -> Json:
    return object_at(run, "extra", "metadata") or object_at(run, "metadata")


def _read_run(run: Json) -> Step:
    start = time_of(run.get("start_time")) or 0
    end = time_of(run.get("end_time")) or start
    step = Step(run["id"], run["parent_run_id"], run["trace_id"], start, end, conversation=_thread_of(run))
    step.facts = without({"metadata": _metadata(run)})
    kind = run["run_type"].lower() if text_at(run, "run_type") else None
    made: list[Turn] = []
    if kind in ("llm", "chat_model"):
        step.work = _read_model_run(run)
        made = step.work.reply[-1:]
    elif kind == "tool":
        step.work = _read_tool_run(run)
        made = [step.work.result]
    elif not step.parent and (found := find(run.get("outputs")) or find(run.get("inputs"))):
        whole = read_conversation(found[0])
        step.work = ModelCall(plain_turns(whole), [], whole.setups[0], is_agent=True)
    for turn in made:
        annotate(turn, ts=end or None, ms=end - start if end > start else None)
        keep(turn, FORMAT, without(run, *_READ_KEYS))
    return step


def _read_model_run(run: Json) -> ModelCall:
    inputs = object_at(run, "inputs")
    messages = as_list(inputs.get("messages", inputs.get("input")))
    if messages and isinstance(messages[0], list):  # LangChain's are a batch of one.
        messages = messages[0]
    # Tracers that know no chat models flatten the messages into one text.
    messages = messages or [{"role": "user", "content": text} for text in as_list(inputs.get("prompts"))]
    request = read_conversation(Conversation(messages, without(inputs, "messages", "input", "prompts")))
    sent, invoked = request.setups[0], setup_from(object_at(run, "extra", "invocation_params"))
    setup = Setup(sent.system, sent.tools or invoked.tools, sent.settings or invoked.settings)
    for turn in request.entries:
        turn.pop("tokens", None)  # The run that made a reply counts it.
    reply = _read_outputs(object_at(run, "outputs"))
    if reply and "tokens" not in reply[-1]:
        annotate(reply[-1], tokens=_read_usage(run))
    return ModelCall(plain_turns(request), reply, setup, text_at(run, "error"))


def _read_usage(run: Json) -> Tokens | None:
    """LangSmith's wrappers of the providers' clients respell usage, and its server writes zeros for none."""
    counted = (
        tokens_of(run.get("prompt_tokens"), run.get("completion_tokens")) if run.get("total_tokens") else None
    )
    return langchain.read_usage(_metadata(run) | object_at(run, "outputs"), {}) or counted


def _read_outputs(outputs: Json) -> list[Turn]:
    match outputs:
        case {"generations": [[dict(first), *_], *_] | [dict(first), *_]}:
            return [langchain.read_message(first.get("message") or ["ai", first.get("text")])]
        case _ if is_response(outputs):
            return read_saved_response(outputs)
    if messages := [
        value for value in (outputs, outputs.get("message"), outputs.get("output")) if is_message(value)
    ]:
        return plain_turns(read_conversation(Conversation(messages[:1])))
    return [{"role": "assistant", "content": as_string(outputs.get("output", outputs))}] if outputs else []


def _read_tool_run(run: Json) -> ToolRun:
    outputs, error = object_at(run, "outputs"), text_at(run, "error")
    output = outputs.get("output", outputs)
    result = langchain.read_result_of(output) or tool_turn("", "", error or output)
    annotate(result, isError=bool(error) or None)
    call_id = result.get("id") or text_at(as_object(run.get("extra")), "tool_call_id")
    return ToolRun(read_call(call_id, run.get("name"), run.get("inputs"), FORMAT, {}), result)
