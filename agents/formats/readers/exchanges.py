"""A request to one of the three providers, with its response if that was saved."""

from typing import Any

from agents.formats.readers.values import (
    SYSTEM_FIELDS,
    annotate,
    duration_of,
    object_at,
    text_at,
    time_of,
    without,
)
from agents.formats.readers.wrappers import Conversation
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire import CODECS, Codec
from agents.formats.wire.calls import name_results
from agents.formats.wire.fields import Json, as_list, as_object, keep
from agents.formats.wire.reading import read_settings
from agents.harness.turns import ToolDefinition, Turn

# A wrapper's other fields are the log's own, and a provider would refuse them.
_REQUEST_KEYS = frozenset(
    (
        *("model", "system", "instructions", "tools", "functions", "tool_choice", "parallel_tool_calls"),
        *("max_tokens", "max_completion_tokens", "max_output_tokens", "temperature", "top_p", "top_k"),
        *("stop", "stop_sequences", "seed", "frequency_penalty", "presence_penalty", "logit_bias"),
        *("response_format", "output_config", "verbosity", "reasoning_effort", "include", "truncation"),
    )
)
_OBJECT_KEYS = ("reasoning", "thinking", "text")  # As text, these are somebody's notes.


def read_exchange(codec: Codec, conversation: Conversation, list_key: str) -> Transcript:
    # OpenHands and LiteLLM keep the request's parameters in `kwargs`.
    parameters, rest = split_parameters(as_object(conversation.wrapper.get("kwargs")))
    beside, raw = split_parameters(conversation.wrapper)
    if parameters:
        raw["kwargs"] = rest
    setup, turns = codec.read_request({**parameters, **beside, list_key: conversation.messages})
    opening = as_object(conversation.messages[0]) if conversation.messages else {}
    if opening.get("role") == "system" and (fields := without(opening, "role", "content")):
        raw[SYSTEM_FIELDS] = fields
    setup.system = setup.system or text_at(beside, "system", "instructions")
    setup.tools = read_tools(beside.get("tools")) or setup.tools or None
    if setup.tools and not any(tool["name"] for tool in setup.tools):  # They are not what the model was sent.
        setup.tools, raw["tools"] = None, beside.get("tools", parameters.get("tools"))
    setup.settings = _without_prompt(setup.settings or {}, codec.name) or None
    if conversation.response:
        reply = read_saved_response(conversation.response)
        if reply and "ts" not in reply[-1]:
            annotate(reply[-1], ts=time_of(raw.get("timestamp")))
        if reply:
            annotate(reply[-1], ms=duration_of(raw.get("latency_sec")))
        turns = name_results(turns + reply)
    return Transcript("", turns, {0: setup}, raw=raw)


def split_parameters(fields: Json) -> tuple[Json, Json]:
    """The parameters of a request, and the other fields."""
    parameters, rest = {}, {}
    for key, value in fields.items():
        if key in _REQUEST_KEYS or (key in _OBJECT_KEYS and isinstance(value, dict)):
            parameters[key] = value
        elif value is not None:
            rest[key] = value
    return parameters, rest


def _without_prompt(settings: Json, format_: str) -> Json:
    """Logs put a system prompt under a key that is not their provider's."""
    options = object_at(settings, "providerOptions", format_)
    options.pop("system", None)
    options.pop("instructions", None)
    if not options:
        settings.pop("providerOptions", None)
    return settings


def read_saved_response(body: Json) -> list[Turn]:
    """A response that `is_response`, from any provider."""
    match body:
        case {"choices": [{"message": dict()}, *_]}:
            format_ = "openai-chat"
        case {"output": list()}:
            format_ = "openai-responses"
        case _:
            format_ = "anthropic"
    turns = CODECS[format_].read_output(body)
    keep(turns[-1], "usage", body.get("usage"))  # It has details, such as tokens spent on thinking.
    return turns


def read_tools(tools: Any) -> list[ToolDefinition]:
    """Tool definitions in any provider's spelling."""
    return [tool for spelled in as_list(tools) for tool in _codec_for(spelled).read_tools(spelled)]


def _codec_for(tool: Any) -> Codec:
    match tool:
        case {"function": dict()} | {"custom": dict()}:
            return CODECS["openai-chat"]
        case {"input_schema": _}:
            return CODECS["anthropic"]
        case {"type": str(kind)} if kind[-8:].isdigit():  # Such as web_search_20250305.
            return CODECS["anthropic"]
    return CODECS["openai-responses"]


def setup_from(parameters: Json) -> Setup:
    """What a tracer recorded of a request's parameters, whichever provider it went to."""
    common = ("model", "max_tokens", "max_completion_tokens", "max_output_tokens", "temperature", "top_p")
    settings = read_settings({key: parameters[key] for key in common if key in parameters}, "")
    return Setup(None, read_tools(parameters.get("tools")) or None, settings or None)


def keep_bookkeeping(turn: Turn, format_: str, *sent: str) -> Json:
    """Move a message's fields, except those that a provider takes, to where they are never sent."""
    raw = turn.get("raw", {})
    fields = raw.get(format_, {})
    bookkeeping = {key: fields.pop(key) for key in list(fields) if key not in sent}
    if not fields:
        raw.pop(format_, None)
    keep(turn, "log", bookkeeping)
    return bookkeeping
