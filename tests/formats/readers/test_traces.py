import random

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from agents.errors import Refused
from agents.formats.readers import otlp
from tests.formats.readers import logs
from tests.formats.readers.files import document, lines, said, session, sessions, usage
from tests.formats.readers.logs import GENAI, TOLD, agent_spans, chat_messages, genai, span, traces

MESSAGES = chat_messages()
ROLES = ("user", "assistant")


def test_spans_may_come_in_any_order_and_twice():
    spans, chance = agent_spans(), random.Random(0)
    expected = otlp.transcripts_of(otlp.spans_of(traces(*spans)))
    assert said(expected[0]) == TOLD
    for _ in range(20):
        mixed = chance.sample(spans * 2, 8)
        assert otlp.transcripts_of(otlp.spans_of(traces(*mixed))) == expected
        assert sessions(lines(*map(traces, mixed))) == expected


def test_what_the_real_sdk_exports_reads_alike_as_protobuf_json_and_console_output():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("run"):
        for size in (2, 4):
            tracer.start_span("chat", attributes=genai(MESSAGES[:size], MESSAGES[size])).end()
    spans = exporter.get_finished_spans()
    request = encode_spans(spans)
    (received,) = otlp.transcripts_of(otlp.spans_of_protobuf(request.SerializeToString()))
    printed = session("\n".join(each.to_json() for each in spans).encode())
    assert session(document(MessageToDict(request))) == received
    assert (said(printed), usage(printed), printed.key) == (TOLD, logs.TWICE, received.key)
    assert said(received) == TOLD


def test_bytes_that_are_no_protobuf_are_refused():
    with pytest.raises(Refused, match="not an OTLP trace request"):
        otlp.spans_of_protobuf(b"\xff\xff\xff")


def test_calls_with_no_span_around_them_are_one_conversation():
    calls = [traces(span(size, genai(MESSAGES[:size], MESSAGES[size]), trace=size)) for size in (2, 4)]
    assert said(session(lines(*calls))) == TOLD


def test_a_conversation_id_joins_traces_whose_provider_kept_the_history():
    named = {"gen_ai.conversation.id": "talk"}
    calls = [
        span(n, genai([{"role": "user", "content": str(n)}], MESSAGES[4]) | named, trace=n) for n in (1, 2)
    ]
    read = session(lines(*map(traces, calls)))
    assert (read.key, said(read)) == ("talk", ["user: 1", TOLD[3], "user: 2", TOLD[3]])


@pytest.mark.parametrize("place", [{"parent": 1}, {"trace": 2}], ids=["nested", "apart"])
def test_a_call_that_two_tracers_saw_counts_once(place):
    response = {"gen_ai.response.id": "msg_1"}
    spans = [span(2, GENAI | response, **place), span(1, genai(MESSAGES[:2], MESSAGES[4]) | response)]
    read = session(lines(*map(traces, spans)))
    assert (said(read), usage(read)) == ([TOLD[0], TOLD[3]], logs.TOKENS)


def test_an_agent_that_runs_inside_a_tool_is_its_subagent():
    inner = span(
        9, genai([{"role": "user", "content": "Dig"}], {"role": "assistant", "content": "noon"}), parent=3
    )
    main, subagent = sessions(lines(traces(*agent_spans(), inner)))
    assert (said(main), said(subagent)) == (TOLD, ["user: Dig", "assistant: noon"])
    assert (main.subagents, subagent.parent, subagent.parent_call) == ({2: subagent.key}, main.key, "c1")


def test_a_tool_span_gives_its_result_a_time_and_an_outcome():
    spans = agent_spans()
    spans[2]["status"] = {"code": 2, "message": "no tide"}
    result = session(lines(traces(*spans))).entries[2]
    assert (result["isError"], result["ms"], result["ts"]) == (True, 5, logs.MILLISECONDS + 35)


def test_messages_are_ordered_by_number_and_not_by_name():
    prompt = [{"role": "user", "content": str(number)} for number in range(12)]
    attributes = dict(sorted(logs.openinference(prompt, MESSAGES[4]).items()))
    assert said(session(lines(traces(span(1, attributes)))))[:12] == [f"user: {n}" for n in range(12)]


def test_a_rewritten_history_is_not_passed_off_as_exact():
    spans = agent_spans()
    spans[3] = span(4, genai([MESSAGES[0], *MESSAGES[2:4]], MESSAGES[4]), parent=1)
    read = session(lines(traces(*spans)))
    assert said(read) == TOLD
    assert "rewrote the history" in read.warnings[0]


def test_a_trace_without_text_says_how_to_get_it():
    read = session(lines(traces(span(1, GENAI))))
    assert usage(read) == logs.TOKENS
    assert "content capture" in read.warnings[0]


def test_a_failed_model_call_keeps_its_prompt_and_its_error():
    attributes = {"gen_ai.operation.name": "chat", "input.value": "Tides?"}
    read = session(lines(traces(span(1, attributes) | {"status": {"code": 2, "message": "429"}})))
    assert (said(read), read.warnings) == (["user: Tides?"], ["turn 1: a model call failed: 429"])


def test_a_langsmith_root_run_alone_gives_its_messages():
    assert said(session(lines(logs.langsmith_runs()[0]))) == TOLD


def test_runs_from_langsmiths_newer_api_read_alike():
    runs = logs.langsmith_runs()
    for run in runs:
        parent = run.pop("parent_run_id")
        run |= {
            "run_type": run["run_type"].upper(),
            "parent_run_ids": [parent] if parent else [],
            "thread_id": "t",
        }
    read = session(lines(*runs))
    assert (read.key, said(read), usage(read)) == ("t", TOLD, logs.TWICE)


def test_usage_is_found_where_langsmiths_openai_wrapper_puts_it():
    counts = logs.langchain_messages()[1]["usage_metadata"]
    outputs = {"choices": [{"message": MESSAGES[4]}], "usage_metadata": counts}
    read = session(lines({"run_type": "llm", "inputs": {"messages": MESSAGES[:2]}, "outputs": outputs}))
    assert (said(read), usage(read)) == ([TOLD[0], TOLD[3]], logs.TOKENS)


def test_conversations_that_open_alike_each_go_on():
    hello = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Hello"}]
    prompts = [hello[:1], hello[:1], *([*hello, {"role": "user", "content": word}] for word in "xy")]
    calls = [span(n, genai(prompt, hello[1]), trace=n) for n, prompt in enumerate(prompts, 1)]
    assert [len(read.entries) for read in sessions(lines(*map(traces, calls)))] == [4, 4]


@pytest.mark.parametrize("kept", [slice(None, 6), slice(-6, None)], ids=["start", "end"])
def test_a_call_whose_messages_did_not_all_fit_goes_on_with_a_warning(kept):
    def flat(prefix, pairs):
        fields = (
            (((n, "role"), ROLES[n % 2]) for n, _ in pairs),
            (((n, "content"), text) for n, text in pairs),
        )
        return {f"llm.{prefix}_messages.{n}.message.{key}": v for each in fields for (n, key), v in each}

    words, calls = list(enumerate("abcdefghijkl")), []
    for size in range(1, len(words), 2):
        told = flat("input", words[:size][kept]) | flat("output", words[size : size + 1])
        call = span(size, {"openinference.span.kind": "LLM", **told}, parent=99)
        calls.append(call | {"droppedAttributesCount": max(size - 6, 0)})
    read = session(lines(traces(*calls)))
    assert [turn["content"] for turn in read.entries if turn["role"] == "assistant"] == list("bdfhjl")
    assert len(read.entries) == len({turn["content"] for turn in read.entries})
    assert ["ATTRIBUTE_COUNT_LIMIT" in warning for warning in read.warnings] == [True]


def test_a_call_that_goes_back_is_not_added_to_the_end_of_what_it_left():
    one, two, other = ({"role": "user", "content": word} for word in ("one", "two", "other"))
    done = {"role": "assistant", "content": "done"}
    prompts = [[one], [one, done, two], [one, done, other]]
    calls = [span(n, genai(prompt, done), parent=9) for n, prompt in enumerate(prompts, 1)]
    assert [said(read)[2:] for read in sessions(lines(traces(*calls)))] == [
        ["user: two", "assistant: done"],
        ["user: other", "assistant: done"],
    ]
