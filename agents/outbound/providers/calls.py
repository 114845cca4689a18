"""Asking a model for a reply, and asking a provider whether it is there."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agents import jsontext
from agents.errors import ModelFailed, ModelTimedOut, Refused
from agents.formats.wire import CODECS, Written
from agents.formats.wire.blocks import Text, blocks_of
from agents.formats.wire.events import error_text
from agents.formats.wire.fields import Json, as_list, as_object, as_string, kept
from agents.formats.wire.repairs.thinking import without_thinking
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn, text_of
from agents.outbound.providers import failures, sdk, splicing
from agents.outbound.providers.endpoint import Endpoint

if TYPE_CHECKING:
    import httpx2

_PROBE_S = 8
_LONG_HISTORY = 500  # Messages. Writing more than this would hold up the event loop.
_BINDING_BETA = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
# A reply that ends so is unfinished or void, and its calls must not run.
_UNUSABLE = {
    *("schema_enforcement_failed", "pause_turn"),  # Anthropic's stop reasons.
    *("max_messages", "reasoning_deadline_exceeded", "steered"),  # Why a response is incomplete,
    *("incomplete", "failed", "cancelled", "queued"),  # or its status.
    "error",  # Gateways' finish reason.
}

OnText = Callable[[str], None]


async def complete(
    endpoint: Endpoint,
    request: ModelRequest,
    *,
    timeout_s: float,
    retries: int | None = None,
    on_send: Callable[[bytes], Awaitable[None]] | None = None,
    on_text: OnText | None = None,
) -> Turn:
    """The model's reply. `timeout_s` covers the whole call, with the SDK's retries (two, by default)."""
    await sdk.client_for(endpoint)
    if len(request.messages) > _LONG_HISTORY:
        written = await asyncio.to_thread(splicing.write_request, endpoint, request)
    else:
        written = endpoint.write_request(request)
    body = jsontext.encode(written.body | _stream_keys(endpoint))
    if on_send:
        await on_send(body)
    codec = CODECS[endpoint.format]
    headers = _BINDING_BETA if "block_binding" in as_object(written.body.get("thinking")) else {}
    try:
        async with (
            asyncio.timeout(timeout_s),
            sdk.send(endpoint, codec.path, body, retries=retries, headers=headers) as response,
        ):
            reply = await _read_reply(endpoint, response, on_text or (lambda _: None))
    except TimeoutError:
        raise ModelTimedOut(
            f"The model call timed out: the provider {endpoint.name} gave no whole reply in {timeout_s:g} s."
            " Try again, or raise config.llmTimeoutMs."
        ) from None
    if fault := _fault_in(endpoint, reply, request):
        fault.reply = reply
        raise fault
    return _as_written_by_hand(reply, written)


def _stream_keys(endpoint: Endpoint) -> Json:
    if endpoint.format == "openai-chat":
        return {"stream": True, "stream_options": {"include_usage": True}}
    return {"stream": True}


async def _read_reply(endpoint: Endpoint, response: "httpx2.Response", on_text: OnText) -> Turn:
    codec = CODECS[endpoint.format]
    if "event-stream" in response.headers.get("content-type", ""):
        stream = codec.assembler()
        async for chunk in response.aiter_bytes():
            if text := stream.feed(chunk):
                on_text(text)
        if text := stream.close():
            on_text(text)
        if stream.error:
            raise failures.failure(endpoint, "failed while replying", "Try again", stream.error)
        if not stream.finished:
            raise failures.failure(endpoint, "broke off its reply", "Try again")
        return codec.read_response(stream.body())
    # Some servers ignore the request for a stream.
    body = await _read_json(endpoint, response)
    try:
        reply = codec.read_response(body)
    except Refused as error:
        raise _wrong_format(endpoint, str(error)) from None
    on_text(text_of(reply))
    return reply


async def _read_json(endpoint: Endpoint, response: "httpx2.Response") -> Any:
    try:
        body = jsontext.parse(await response.aread())
    except jsontext.BadJson as error:
        raise _wrong_format(endpoint, str(error)) from None
    if as_object(body).get("error"):
        raise failures.failure(endpoint, "failed", "Try again", error_text(body))
    return body


def _wrong_format(endpoint: Endpoint, reason: str) -> ModelFailed:
    cause = f"did not answer in the {endpoint.format} format"
    return failures.failure(endpoint, cause, failures.fix_url(endpoint), reason)


def _fault_in(endpoint: Endpoint, reply: Turn, request: ModelRequest) -> ModelFailed | None:
    finish = reply.get("finishReason")
    texts = [block for block in blocks_of(reply) if isinstance(block, Text)]
    refuses = any(as_object(text.raw.get(endpoint.format)).get("type") == "refusal" for text in texts)
    if refuses or finish in ("refusal", "content_filter"):
        details = as_object(kept(reply, "response").get("stop_details"))
        said = as_string(details.get("explanation")) or text_of(reply)
        return failures.failure(endpoint, "says that the model refused to answer", "Reword the message", said)
    if finish in _UNUSABLE:
        return failures.failure(endpoint, f"gave a reply that cannot be used ({finish})", "Try again")
    if finish == "length" or "toolCalls" in reply or text_of(reply).strip():
        return None
    # After a tool's result, a model may rightly have nothing to add.
    spoken = (turn.get("role") for turn in reversed(request.messages) if turn.get("role") != "system")
    if next(spoken, None) == "tool":
        return None
    return failures.failure(endpoint, "gave an empty reply", "Try again, or try another model")


def _as_written_by_hand(reply: Turn, written: Written) -> Turn:
    """With the tools' real names, and nothing that would make the next request differ from a step's."""
    reply.pop("ts", None)
    if "parts" not in reply:
        reply = without_thinking(reply)  # Item ids serve only to tie items to their reasoning.
    if "toolCalls" not in reply:
        reply.setdefault("content", "")
    for call in reply.get("toolCalls", ()):
        call["name"] = written.names.get(call["name"], call["name"])
        raw = {key: value for key, value in call.pop("raw", {}).items() if value}
        raw.pop("spaced", None)
        if as_string(sent := raw.pop("arguments", None)).lstrip().startswith('"'):
            raw["encodedTwice"] = sent
        if raw:
            call["raw"] = raw
    return reply


@dataclass(frozen=True)
class Probe:
    address: str  # Safe to show, unlike the URL.
    problem: str | None = None
    models: list[str] = field(default_factory=list)

    @property
    def reachable(self) -> bool:
        return self.problem is None


async def probe(endpoint: Endpoint) -> Probe:
    """Lists the provider's models, which costs nothing. Without a key that is needed, nothing is sent."""
    address = failures.address(endpoint)
    path = "/v1/models?limit=1000" if endpoint.format == "anthropic" else "/models"
    try:
        await sdk.client_for(endpoint)
        async with (
            asyncio.timeout(_PROBE_S),
            sdk.send(endpoint, path, None, retries=0, headers={}) as response,
        ):
            listed = as_list(as_object(await _read_json(endpoint, response)).get("data"))
    except TimeoutError:
        return Probe(address, str(failures.unreachable(endpoint, f"no answer in {_PROBE_S} s")))
    except ModelFailed as error:
        return Probe(address, str(error))
    names = {jsontext.printable(as_string(as_object(model).get("id"))) for model in listed}
    return Probe(address, models=sorted(names - {""}))
