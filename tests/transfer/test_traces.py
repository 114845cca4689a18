import gzip
import io
import json
import secrets
import subprocess
import sys

import httpx2
import pytest
from google.rpc.status_pb2 import Status
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.formats.readers import otlp
from agents.models import Session
from agents.models.imports import Bundle, BundleName, Delivery
from agents.runtime import importing, traces
from agents.runtime.authority import OWNER
from agents.store import compaction, erasure, sessions
from agents.store.history import history_of
from agents.store.imports import bundles
from tests.support.logs import texts
from tests.support.server import Refusal, wait_for


def attributes(pairs):
    return [{"key": key, "value": {"stringValue": value}} for key, value in pairs.items()]


def span(number, *words, trace=1, parent=None, **more):
    """A model call that was sent all but the last of the words, in turn from the user and the assistant."""
    messages = [
        {"role": "assistant" if n % 2 else "user", "parts": [{"type": "text", "content": word}]}
        for n, word in enumerate(words)
    ]
    said = {
        "gen_ai.input.messages": json.dumps(messages[:-1]),
        "gen_ai.output.messages": json.dumps(messages[-1:]),
    }
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "startTimeUnixNano": str(10**18 + number * 10**9),
        "endTimeUnixNano": str(10**18 + number * 10**9 + 10**8),
        "attributes": attributes(({"gen_ai.operation.name": "chat", **said} if words else {}) | more),
    }


def request(service, *spans):
    resource = {"attributes": attributes({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def arrive(service, *spans):
    traces.receive(otlp.spans_of(request(service, *spans)), "owner")
    while traces.read_deliveries():
        pass
    found = Session.objects.filter(agent__name=service).order_by("pk")
    return {session: texts(history_of(session).entries()) for session in found}


IN_ONE = {"gen_ai.conversation.id": "one"}
TALK = [
    span(2, *"ab", parent=1),
    span(3, *"abcd", parent=1),
    span(1, **IN_ONE),
    span(5, *"abcdef", trace=2, parent=4),
    span(4, trace=2, **IN_ONE),
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.permutations(TALK + TALK[:2]))
def test_spans_in_any_order_and_twice_make_one_session(agent, order):
    service = secrets.token_hex(4)
    for each in order:
        made = arrive(service, each)
    assert list(made.values()) == [list("abcdef")]


def test_a_late_conversation_id_keeps_the_session_and_its_compaction(agent):
    (session,) = arrive("shop", TALK[0])
    with sessions.locked(session):
        compaction.compact(session, "|", "did:venue:owner", "")
    assert arrive("shop", *TALK[1:]) == {session: list("ab|cdef")}


def test_deleting_a_session_erases_its_spans(agent):
    gone, _ = arrive("shop", *TALK, span(9, *"xy", trace=9))
    erasure.delete_session(gone)
    (bundle,) = Bundle.objects.all()
    assert [each["spanId"] for each in bundles.unpack(bundle.spans)] == [f"{9:016x}"]
    assert set(BundleName.objects.values_list("bundle", flat=True)) == {bundle.pk}
    assert not Delivery.objects.exists()


def test_spans_that_tell_of_no_model_are_dropped_after_a_day(agent):
    assert list(arrive("shop", span(1), span(9, *"xy", trace=9)).values()) == [["x", "y"]]
    bundles.drop_fruitless()
    assert Bundle.objects.update(updated=0) == 2
    bundles.drop_fruitless()
    assert Bundle.objects.get().keys


def test_a_service_never_selects_a_live_agent(agent):
    arrive(agent.name, TALK[0])
    assert Session.objects.get().agent.name == f"{agent.name}-imported"


def test_spans_that_cannot_be_read_hold_up_no_other_agent(agent, monkeypatch):
    read = otlp.transcripts_of
    monkeypatch.setattr(
        otlp, "transcripts_of", lambda spans: read(spans if spans[0]["service"] == "b" else 0)
    )
    assert arrive("a", TALK[0]) == {}
    assert list(arrive("b", TALK[0]).values()) == [["a", "b"]]
    assert Delivery.objects.count() == 1


def conversation(client, agent, size):
    def whole():
        try:
            entries = client.run("agent/history", agentId=agent, start=0, limit=100).get("entries", [])
        except Refusal:
            return None
        return len(entries) == size and entries

    return wait_for(whole)


def test_a_proxy_key_submits_to_its_own_agent_alone(venue):
    agent = f"p{secrets.token_hex(4)}"
    key = venue.run("proxy/connect", agentId=agent)["key"]
    body = gzip.compress(json.dumps(request("elsewhere", TALK[0])).encode())
    headers = {
        "Authorization": f"Bearer {key}",
        "Content-Encoding": "gzip",
        "Content-Type": "application/json",
    }
    assert venue.post("/v1/traces", body, headers=headers).json() == {}
    assert texts(conversation(venue, agent, 2)) == ["a", "b"]
    assert venue.http.get("/api/v1/agents/elsewhere").status_code == 404


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer vpk_wrong"}])
def test_spans_need_a_token_or_a_key(venue, headers):
    sent = httpx2.post(f"{venue.url}/v1/traces", json=request("x", TALK[0]), headers=headers, trust_env=False)
    assert sent.status_code == 401


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"{", {}, 400, "not valid JSON"),
        (b"[]", {}, 400, "resourceSpans"),
        (b"\xff\xff", {"Content-Type": "application/x-protobuf"}, 400, "protobuf"),
        (b"{}", {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (gzip.compress(b"{}")[:-4], {"Content-Encoding": "gzip"}, 400, "one whole"),
        (b"{}", {"Content-Encoding": "br"}, 415, "gzip or deflate"),
        (None, {"Content-Encoding": "gzip"}, 413, "limits.body_mb"),
    ],
    ids=["json", "shape", "protobuf", "gzip", "cut", "encoding", "large"],
)
def test_a_bad_body_is_refused_with_its_cause(venue, body, headers, status, cause):
    answer = venue.post("/v1/traces", body or gzip.compress(b" " * (65 * 2**20), 1), headers=headers)
    is_protobuf = answer.headers["Content-Type"] == "application/x-protobuf"
    message = Status.FromString(answer.content).message if is_protobuf else answer.json()["message"]
    assert (answer.status_code, cause in message, is_protobuf) == (status, True, "Content-Type" in headers)


APP = """
import httpx2, openai
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
OpenAIInstrumentor().instrument(tracer_provider=provider)

call = {"id": "t1", "type": "function", "function": {"name": "tide", "arguments": '{"port": "Oban"}'}}
replies = [{"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": "High at noon."}]
replies += [{"role": "assistant", "content": str(n)} for n in range(3)]
usage = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}

def model(request):
    choice = {"index": 0, "message": replies.pop(0), "finish_reason": "stop"}
    body = {"id": f"r{len(replies)}", "model": "m", "choices": [choice], "usage": usage}
    return httpx2.Response(200, json=body)

client = openai.OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(model)))
messages = [{"role": "system", "content": "Know the sea."}, {"role": "user", "content": "Tide?"}]
messages.append(client.chat.completions.create(model="m", messages=messages).choices[0].message)
messages.append({"role": "tool", "tool_call_id": "t1", "content": "12:00"})
for size in (25, 25, 25, 0):  # The SDK keeps 128 attributes of a span, and each message takes two.
    messages.append(client.chat.completions.create(model="m", messages=messages).choices[0].message)
    messages += [{"role": "user", "content": f"{len(messages)}.{n}"} for n in range(size)]
"""


def test_an_instrumented_app_needs_only_the_standard_variables(venue):
    service = f"s{secrets.token_hex(4)}"
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": venue.url,
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{venue.token}",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": service,
    }
    done = subprocess.run([sys.executable, "-c", APP], env=variables, capture_output=True, text=True)
    assert (done.returncode, "export" in done.stderr) == (0, False)

    entries = conversation(venue, service, 82)
    assert texts(entries[:4] + entries[-2:]) == ["Tide?", None, "12:00", "High at noon.", "57.24", "2"]
    assert sum(entry.get("tokens", {}).get("total", 0) for entry in entries) == 5 * 13
    assert (entries[1]["toolCalls"][0]["arguments"], entries[3]["tokens"]["total"]) == ({"port": "Oban"}, 13)


def test_another_run_under_the_same_conversation_id_replaces_nothing(agent):
    def load(*spans):
        file = io.BytesIO(json.dumps(request("bob-runs", *spans)).encode())
        importing.import_file(OWNER, file, "trace.json")

    first = span(1, "hi", "heads", **IN_ONE)
    load(first)
    load(span(2, "hi", "tails", trace=2, **IN_ONE))
    load(first, span(3, "hi", "heads", "again", "heads", **IN_ONE))
    arrive("bob-runs", span(4, "hi", "edge", trace=3, **IN_ONE))
    stored = arrive("bob-runs", span(5, "hi", "edge", "again", "edge", trace=3, **IN_ONE))
    assert [*stored.values()] == [
        ["hi", "heads", "again", "heads"],
        ["hi", "tails"],
        ["hi", "edge", "again", "edge"],
    ]
