"""Chat Completions messages, as requests, fine-tuning files and many harnesses save them."""

from typing import Any

from agents.formats.readers.exchanges import keep_bookkeeping, read_exchange, read_saved_response
from agents.formats.readers.values import annotate, duration_of, flag_failures, text_at, time_of
from agents.formats.readers.wrappers import Conversation, is_response
from agents.formats.transcript import Transcript
from agents.formats.wire import CODECS
from agents.formats.wire.fields import Json, as_count, as_list, as_object
from agents.harness.turns import Turn

FORMAT = "openai-chat"

_CODEC = CODECS[FORMAT]
_SENT_FIELDS = ("role", "name", "audio", "refusal", "extra_content", "reasoning_details", "thinking_blocks")
_PROGRAMS = {"trajectory_format": "mini-swe-agent", "replay_config": "swe-agent", "latency_sec": "openhands"}


def recognises(conversation: Conversation) -> bool:
    return True


def read(conversation: Conversation) -> Transcript:
    transcript = read_exchange(_CODEC, conversation, "messages")
    for turn in transcript.entries:
        if "raw" in turn:
            read_bookkeeping(turn, keep_bookkeeping(turn, FORMAT, *_SENT_FIELDS))
    flag_failures(transcript.entries)
    _read_trajectory(transcript)
    transcript.program = next((name for key, name in _PROGRAMS.items() if key in transcript.raw), None)
    return transcript


def read_bookkeeping(turn: Turn, fields: Json) -> None:
    """Times and usage that a log wrote on a message, or under `extra` as mini-swe-agent does."""
    extra = as_object(fields.get("extra"))
    annotate(turn, ts=time_of(extra.get("timestamp", fields.get("timestamp"))))
    if turn["role"] == "tool" and as_count(extra.get("returncode")):
        turn["isError"] = True
    if turn["role"] == "assistant":
        annotate(turn, model=text_at(fields, "model"), tokens=_CODEC.read_usage(fields.get("usage")))
    # A reply that could not be parsed is saved, with its usage, on the complaint that follows it.
    if is_response(extra.get("response")):
        reply: Any = read_saved_response(extra["response"])[-1]
        annotate(turn, **{key: reply.get(key) for key in ("model", "tokens", "finishReason")})


def _read_trajectory(transcript: Transcript) -> None:
    """SWE-agent retells each step there, and adds how long its command took."""
    steps = [as_object(step) for step in as_list(transcript.raw.get("trajectory"))]
    if not steps or not all("action" in step for step in steps):
        return
    results = [turn for turn in transcript.entries if turn["role"] == "tool"]
    if len(results) == len(steps):
        for result, step in zip(results, steps, strict=True):
            annotate(result, ms=duration_of(step.get("execution_time")))
    # Newer releases copy the whole history so far into every step.
    copies = ("query", "messages")
    transcript.raw["trajectory"] = [{k: v for k, v in step.items() if k not in copies} for step in steps]
