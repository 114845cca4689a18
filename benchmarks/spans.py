"""The workload's rounds as an app instrumented with OpenInference would report them: four spans each."""

import time
from collections.abc import Iterator
from typing import Any

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import set_span_in_context

PROTOBUF = {"Content-Type": "application/x-protobuf"}
_BATCH = 512  # The SDK's default.


def batches(messages: list[dict[str, Any]], service: str, tied: bool = True) -> list[bytes]:
    """Bodies for /v1/traces. Unless `tied`, each round is a session of its own."""
    exporter = InMemorySpanExporter()
    names = {"service.name": service, "openinference.project.name": service}
    provider = TracerProvider(resource=Resource(names))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer, clock = provider.get_tracer("benchmark"), time.time_ns() - len(messages) * 10**7
    for start in range(0, len(messages), 4):
        root, *children = _round(messages[start : start + 4], service if tied else f"{service}-{start}")
        parent = tracer.start_span(root[0], attributes=root[1], start_time=clock)
        for name, attributes in children:
            span = tracer.start_span(
                name, set_span_in_context(parent), attributes=attributes, start_time=clock
            )
            span.end(clock := clock + 10**7)
        parent.end(clock := clock + 10**7)
    spans = exporter.get_finished_spans()
    return [encode_spans(spans[at : at + _BATCH]).SerializeToString() for at in range(0, len(spans), _BATCH)]


def _round(messages: list[dict[str, Any]], session: str) -> Iterator[tuple[str, dict[str, Any]]]:
    def span(kind: str, given: str, output: str, **more: Any) -> tuple[str, dict[str, Any]]:
        own = {"openinference.span.kind": kind, "input.value": given, "output.value": output}
        return kind.lower(), {**own, "session.id": session, **more}

    def model_call(count: int) -> tuple[str, dict[str, Any]]:
        said = dict(_flat("llm.input_messages", messages[:count]))
        said |= _flat("llm.output_messages", messages[count : count + 1])
        return "llm", {
            "openinference.span.kind": "LLM",
            "session.id": session,
            "llm.model_name": "stub",
            **said,
        }

    question, call, result, answer = messages
    function = call["tool_calls"][0]["function"]
    yield span("AGENT", question["content"], answer["content"])
    yield model_call(1)
    yield span("TOOL", function["arguments"], result["content"], **{"tool.name": function["name"]})
    yield model_call(3)


def _flat(prefix: str, messages: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for number, message in enumerate(messages):
        key = f"{prefix}.{number}.message"
        yield from ((f"{key}.{name}", value) for name, value in message.items() if isinstance(value, str))
        for call in message.get("tool_calls", ()):
            yield f"{key}.tool_calls.0.tool_call.id", call["id"]
            for name, value in call["function"].items():
                yield f"{key}.tool_calls.0.tool_call.function.{name}", value
