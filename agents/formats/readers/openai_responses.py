"""Responses items, as requests, rollouts and the OpenAI Agents SDK save them."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from agents.formats.readers.exchanges import read_exchange, read_saved_response
from agents.formats.readers.openai_chat import read_bookkeeping
from agents.formats.readers.values import compaction, flag_failures, text_at, transcript_of
from agents.formats.readers.wrappers import Conversation, is_response
from agents.formats.transcript import Transcript
from agents.formats.wire import CODECS
from agents.formats.wire.calls import name_results
from agents.formats.wire.fields import as_object, keep, kept
from agents.harness.turns import Turn

FORMAT = "openai-responses"
ENCRYPTED_SUMMARIES = ("compaction", "compaction_summary", "context_compaction")

_CODEC = CODECS[FORMAT]
_OWN_PARTS = ("input_text", "output_text", "input_image", "input_file")


def recognises(conversation: Conversation) -> bool:
    if "output" in (conversation.response or ()) or any(map(_is_own, conversation.messages)):
        return True
    is_chat = any("tool_calls" in as_object(message) for message in conversation.messages)
    return conversation.list_key == "input" and "model" in conversation.wrapper and not is_chat


def _is_own(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if "role" not in item:
        return "call_id" in item or item.get("type") == "reasoning" or item.get("object") == "response"
    content = item.get("content")
    return isinstance(content, list) and any(as_object(part).get("type") in _OWN_PARTS for part in content)


def read(conversation: Conversation) -> Transcript:
    response = conversation.response or {}
    # A response repeats its request's model, instructions and tools.
    wrapper = {key: response.get(key) for key in ("model", "instructions", "tools")}
    wrapper |= {key: value for key, value in conversation.wrapper.items() if value is not None}
    request = read_exchange(
        _CODEC, replace(conversation, messages=[], wrapper=wrapper, response=None), "input"
    )
    turns = _read_items(conversation.messages) + (read_saved_response(response) if response else [])
    flag_failures(turns)
    transcript = transcript_of(name_results(turns), request.setups[0])
    transcript.raw |= request.raw
    if earlier := text_at(wrapper, "previous_response_id"):
        transcript.warnings.append(f"the turns up to response {earlier} stayed with the provider")
    return transcript


def _read_items(items: list[Any]) -> list[Turn]:
    turns: list[Turn] = []
    for alone, run in groupby(items, _stands_alone):
        if alone:
            turns += [turn for item in run for turn in _read_alone(item)]
        else:
            turns += _CODEC.read_messages(list(run))
    for turn in turns:
        if extra := kept(turn, FORMAT).pop("extra", None):
            _read_extra(turn, extra)
    return turns


def _stands_alone(item: Any) -> bool:
    """An encrypted summary, or a whole response, which mini-swe-agent puts among the items."""
    return isinstance(item, dict) and (item.get("type") in ENCRYPTED_SUMMARIES or is_response(item))


def _read_alone(item: dict[str, Any]) -> list[Turn]:
    if is_response(item):
        turns = read_saved_response(item)
        _read_extra(turns[-1], item.get("extra"))
        return turns
    record = compaction(None, None)
    keep(record, FORMAT, item)
    return [record]


def _read_extra(turn: Turn, extra: Any) -> None:
    if extra:
        keep(turn, "log", {"extra": extra})
        read_bookkeeping(turn, {"extra": extra})
