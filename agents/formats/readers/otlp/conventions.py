"""What a span did, by the attribute names of the OpenInference and GenAI conventions."""

from typing import Any

from agents.formats.readers import langchain
from agents.formats.readers.exchanges import read_tools, setup_from
from agents.formats.readers.otlp.messages import numbered, read_prompt, read_reply, whole_prompt
from agents.formats.readers.otlp.parts import FORMAT, read_part
from agents.formats.readers.otlp.spans import Span
from agents.formats.readers.traces.steps import ModelCall, Step, ToolRun
from agents.formats.readers.values import annotate, parsed, set_finish, text_at, tokens_of, transcript_of
from agents.formats.transcript import Setup
from agents.formats.wire.blocks import turn_from
from agents.formats.wire.calls import read_call
from agents.formats.wire.fields import Json, as_count, as_list, as_object, as_string, keep
from agents.harness.turns import Tokens, Turn, text_of, tool_turn

_KINDS = {
    **dict.fromkeys(("llm", "chat", "text_completion", "completion", "generate_content"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    "invoke_agent": "agent",
}
_KIND_KEYS = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
_CONVERSATION_KEYS = ("gen_ai.conversation.id", "session.id", "traceloop.association.properties.session_id")
# Each fact's names: OpenInference's first, then GenAI's from newest to oldest.
_INPUT_TOKENS = ("llm.token_count.prompt", "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
_OUTPUT_TOKENS = (
    "llm.token_count.completion",
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
)
_CACHE_READ = (
    *("llm.token_count.prompt_details.cache_read", "gen_ai.usage.cache_read.input_tokens"),
    "gen_ai.usage.cache_read_input_tokens",
)
_CACHE_WRITE = (
    *("llm.token_count.prompt_details.cache_write", "gen_ai.usage.cache_write.input_tokens"),
    *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens"),
)
_MODEL = ("llm.model_name", "gen_ai.response.model", "gen_ai.request.model")
_FINISH = ("llm.finish_reason", "gen_ai.response.finish_reasons", "gen_ai.completion.0.finish_reason")
_TOOL_NAME = ("tool.name", "gen_ai.tool.name", "traceloop.entity.name")
_TOOL_CALL_ID = ("tool.id", "tool_call.id", "gen_ai.tool.call.id")
_TOOL_INPUT = ("input.value", "gen_ai.tool.call.arguments", "tool_arguments", "traceloop.entity.input")
_TOOL_OUTPUT = ("output.value", "gen_ai.tool.call.result", "tool_response", "traceloop.entity.output")
# Attributes that were read into turns, or that repeat the whole request or response.
_READ_PREFIXES = (
    *(
        "llm.input_messages.",
        "llm.output_messages.",
        "llm.tools.",
        "llm.request.functions.",
        "input.",
        "output.",
    ),
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt", "gen_ai.completion"),
    *("gen_ai.system_instructions", "gen_ai.tool.definitions", "gen_ai.tool.call.", "traceloop.entity."),
    *("llm.invocation_parameters", "model_request_parameters", "logfire.json_schema"),
)
_MESSAGE_EVENTS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)


def step_of(span: Span) -> Step:
    step = Step(span["spanId"], span["parentSpanId"], span["traceId"], span["start"], span["end"])
    step.program, step.conversation = span["service"], named_conversation(span)
    step.facts = {"resource": span["resource"]}
    kind = kind_of(span)
    if kind == "tool":
        step.work = _read_tool(span)
    elif kind:
        call = _read_model_call(span, is_agent=kind == "agent")
        call.response = response_of(span)
        step.work = call if call.prompt or call.reply or call.error else None
    return step


def named_conversation(span: Span) -> str | None:
    return as_string(_first(span["attributes"], _CONVERSATION_KEYS)) or None


def response_of(span: Span) -> str | None:
    """Stubs and some servers use one id for every response, so the counts must agree too."""
    attributes = span["attributes"]
    if response := text_at(attributes, "gen_ai.response.id"):
        return f"response:{response}:{_first(attributes, _OUTPUT_TOKENS)}"
    return None


def kind_of(span: Span) -> str | None:
    if stated := text_at(span["attributes"], *_KIND_KEYS):
        return _KINDS.get(stated.lower())
    if "gen_ai.tool.name" in span["attributes"]:
        return "tool"
    has_messages = any(
        key.startswith(("gen_ai.prompt", "gen_ai.input.", "llm.input_")) for key in span["attributes"]
    )
    return "model" if has_messages or any(e["name"].startswith("gen_ai.") for e in span["events"]) else None


def _first(attributes: Json, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in attributes:
            return attributes[key]
    return None


def attributes_of(span: Span) -> Json:
    """Some instrumentations put the messages' attributes on an event."""
    attributes = span["attributes"]
    for event in span["events"]:
        if event["name"] in _MESSAGE_EVENTS:
            attributes = event["attributes"] | attributes
    return attributes


def _read_model_call(span: Span, is_agent: bool) -> ModelCall:
    attributes = attributes_of(span)
    request = transcript_of(read_prompt(span, attributes), _read_setup(attributes))
    reply, tokens = read_reply(span, attributes), _read_usage(attributes)
    if not reply and not span["error"] and not is_agent:
        reply = [{"role": "assistant"}]
    if last := next((turn for turn in reversed(reply) if turn["role"] == "assistant"), None):
        reason = as_string(next(iter(as_list(_first(attributes, _FINISH))), last.get("finishReason")))
        set_finish(last, reason)
        tokens = last.get("tokens", tokens) if span["dropped"] else tokens
        annotate(last, model=text_at(attributes, *_MODEL), tokens=tokens)
        _describe(last, span)
    error = None if is_agent else span["error"]
    is_cut = span["dropped"] and "gen_ai.input.messages" not in attributes and not whole_prompt(span)
    return ModelCall(request.entries, reply, request.setups[0], error, is_agent=is_agent, is_cut=is_cut)


def _read_setup(attributes: Json) -> Setup:
    names = ("model", "max_tokens", "temperature", "top_p")
    stated = {
        name: value for name in names if (value := attributes.get(f"gen_ai.request.{name}")) is not None
    }
    invoked = as_object(parsed(attributes.get("llm.invocation_parameters")))
    setup = setup_from({"model": attributes.get("llm.model_name")} | invoked | stated)
    tools = [parsed(tool.get("tool.json_schema")) for tool in numbered(attributes, "llm.tools")]
    tools = tools or [parsed(tool) for tool in as_list(parsed(attributes.get("gen_ai.tool.definitions")))]
    tools = tools or [
        {**function, "parameters": parsed(function.get("parameters"))}
        for function in numbered(attributes, "llm.request.functions")
    ]
    setup.tools = read_tools(tools) or setup.tools
    if instructions := attributes.get("gen_ai.system_instructions"):
        setup.system = text_of(
            turn_from("system", [read_part(part) for part in as_list(parsed(instructions))])
        )
    return setup


def _read_usage(attributes: Json) -> Tokens | None:
    names = (_INPUT_TOKENS, _OUTPUT_TOKENS, _CACHE_READ, _CACHE_WRITE)
    input_, output, read, written = (_first(attributes, keys) for keys in names)
    cached = as_count(read) + as_count(written)
    if cached > as_count(input_):  # Some pass on Anthropic's count, which leaves the cached tokens out.
        input_ = as_count(input_) + cached
    return tokens_of(input_, output, read, written)


def _read_tool(span: Span) -> ToolRun:
    attributes = span["attributes"]
    output = _first(attributes, _TOOL_OUTPUT)
    is_json = attributes.get("output.mime_type") == "application/json"
    whole = langchain.read_result_of(parsed(output)) if is_json else None
    result = whole or tool_turn("", "", output if output is not None else span["error"] or "")
    annotate(result, isError=bool(span["error"]) or None)
    _describe(result, span)
    name = text_at(attributes, *_TOOL_NAME) or span["name"].removeprefix("execute_tool ")
    call_id = _first(attributes, _TOOL_CALL_ID) or result["id"]
    return ToolRun(read_call(call_id, name, _first(attributes, _TOOL_INPUT), FORMAT, {}), result)


def _describe(turn: Turn, span: Span) -> None:
    start, end = span["start"] // 1_000_000, span["end"] // 1_000_000
    annotate(turn, ts=end or start or None, ms=end - start if 0 < start <= end else None)
    facts: Json = {"traceId": span["traceId"], "spanId": span["spanId"], "name": span["name"]}
    facts["attributes"] = {k: v for k, v in span["attributes"].items() if not k.startswith(_READ_PREFIXES)}
    annotate(facts, events=[e for e in span["events"] if not e["name"].startswith("gen_ai.")] or None)
    annotate(facts, error=span["error"])
    keep(turn, FORMAT, facts)
