import io
import tracemalloc

import pytest

from agents.errors import Refused
from agents.formats.readers import threads
from agents.formats.reading import read
from tests.formats.readers import logs
from tests.formats.readers.examples import RECORDS
from tests.formats.readers.files import document, format_of, lines, said, session, sessions

LOGS = ["chat lines", "codex", "claude code", "langsmith", "genai", "langgraph values"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"\xef\xbb\xbf \r\n\n", "the file is empty"),
        (b"\nDear diary\n", "not valid JSON at line 2"),
        (b'```json\n{"messages":\n[]}\n```\n', "at line 1.*Delete the Markdown fence"),
        (b'{"name": "venue"}', "not a known transcript format: from line 1"),
        (b'{"messages": []}', "not a known transcript format"),
        (document({"messages": logs.chat_messages()})[:60], "not valid JSON at line 5"),
        (
            b'[\n{"role": "user", "content": "a"},\n{"role": "user", "content": "b"}\n',
            "not valid JSON at line 4",
        ),
        ('[\n{"role": "user", "content": "é"}]'.encode("cp1252"), "not UTF-8 or UTF-16 text at line 2"),
        (b"[" * 5000 + b"]" * 5000, "nested more than"),
        (lines(logs.traces(logs.span(1, {"http.method": "GET"}))), "none of its spans is a model call"),
        (b'{"format": "venue", "version": 99, "session": {}}', "from a newer Venue"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(data, cause):
    with pytest.raises(Refused, match=f"^file: .*{cause}"):
        sessions(data)


@pytest.mark.parametrize("line", [b"GET /tides 200\n", b'{"level": "info"}\n'])
def test_a_large_file_of_something_else_is_refused_without_reading_it_all(line):
    stream = io.BytesIO(line * 300_000)
    with pytest.raises(Refused):
        read(stream, "file")
    assert stream.tell() < len(stream.getvalue()) / 3


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("bad", [b"oops", b'{"cut":', b'{"other": 1}', b"7", b'"\xff"'])
@pytest.mark.parametrize("number", [1, 2, 4])
def test_a_bad_line_is_reported_and_kept_raw(name, bad, number):
    good = lines(*RECORDS[name]).splitlines(keepends=True)
    read = session(b"".join([*good[: number - 1], bad + b"\n", *good[number - 1 :]]))
    assert said(read) == logs.TOLD
    assert [warning.partition(",")[0] for warning in read.warnings] == [f"line {number} could not be read"]
    assert read.raw[f"unread line {number}"] == bad.decode(errors="replace")


def test_a_log_may_open_with_what_its_program_printed():
    read = session(b"starting up\n" * 30 + lines(*logs.codex()))
    assert said(read) == logs.TOLD
    assert len([key for key in read.raw if key.startswith("unread line")]) == 30
    assert read.warnings[-1] == "10 more lines could not be read, and are kept raw"


def test_a_half_written_last_line_is_reported():
    read = session(lines(*logs.chat_messages())[:-9])
    assert said(read) == logs.TOLD[:3]
    assert read.warnings == ["line 5 is cut off; import the file again once it is whole"]


def test_a_result_that_quotes_another_format_does_not_decide_the_format():
    messages = logs.chat_messages()
    messages[3]["content"] = lines(*RECORDS["claude code"], logs.trajectory(), logs.traces()).decode()
    assert format_of(lines(*messages)) == "openai-chat"


def test_awkward_values_are_kept_exactly():
    messages = logs.chat_messages()
    messages[1]["content"] = "half \ud83e, a NUL \0 and a line separator \u2028"
    messages[2]["tool_calls"][0]["function"]["arguments"] = {"order": 73400320000000001234567}
    read = session(lines(*messages).replace(rb"\u2028", "\u2028".encode()))
    assert read.entries[0]["content"] == messages[1]["content"]
    assert read.entries[1]["toolCalls"][0]["arguments"] == {"order": 73400320000000001234567}


def _long_claude(words):
    log = logs.Claude()
    for _ in range(200):
        log.user(words)
        log.reply(log.latest, logs.text("Yes."))
    return log.rows


LONG = {
    "claude code": _long_claude,
    "codex": lambda words: (
        logs.codex()[:2] + [logs.codex_item(logs.item(r, words)) for r in ("user", "assistant")] * 100
    ),
    "messages": lambda words: [{"role": role, "content": words} for role in ("user", "assistant")] * 100,
    "conversations": lambda words: [{"messages": [{"role": "user", "content": words}]}] * 200,
    "traces": lambda words: [
        logs.traces(
            logs.span(
                1, logs.genai([{"role": "user", "content": f"{n} {words}"}], logs.chat_messages()[4]), trace=n
            )
        )
        for n in range(200)
    ],
}


@pytest.mark.parametrize("name", LONG)
def test_a_log_is_never_held_in_memory(name, monkeypatch):
    monkeypatch.setattr(threads, "STRETCH_CHARACTERS", 100_000)
    data = lines(*LONG[name]("tide " * 10_000))
    stream = io.BytesIO(data)
    tracemalloc.start()
    try:
        turns = sum(len(stretch.entries) for stretch in read(stream, "file").transcripts)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert turns >= 200
    assert peak < len(data) / 4


@pytest.mark.parametrize("limit", [256, 256.0, "256"])
def test_a_token_limit_is_read_however_it_is_spelled(limit):
    read = session(document({"max_tokens": limit, "messages": [{"role": "user", "content": "a"}]}))
    assert repr(read.setups[0].settings["maxTokens"]) == "256"
