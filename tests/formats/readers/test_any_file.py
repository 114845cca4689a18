"""What holds for every format. VENUE_SOAK=1 tries many more mutations."""

import copy
import json
import os
import random
import re
from pathlib import Path

import pytest

from agents import jsontext
from agents.errors import Refused
from agents.formats.inferred import infer_tools
from agents.formats.readers import threads
from agents.formats.shapes import mend_entry
from agents.harness.conversation import Conversation
from agents.harness.turns import is_record, text_of
from tests.formats.readers import logs
from tests.formats.readers.examples import PLAIN, RECORDS
from tests.formats.readers.files import document, format_of, lines, said, session, sessions, usage

ROUNDS = 5000 if os.environ.get("VENUE_SOAK") else 100
SAMPLES = Path(__file__).parents[4] / "shared" / "transcripts"
MANIFEST = json.loads((SAMPLES / "manifest.json").read_text()) if SAMPLES.is_dir() else []
ODD_VALUES = (
    *(
        None,
        True,
        0,
        -1,
        1.5,
        1e308,
        10**30,
        "",
        " ",
        "x",
        "\ud83e",
        "\0",
        "0001-01-01T00:00:00+23:00",
        "[1]",
        "{}",
    ),
    *([], {}, [None], [[]], [{}], ["x", "y"], {"type": []}, {"role": "tool"}, {"summary": 1, "turns": 1}),
    *("user", "assistant", "tool", "system", "compaction"),
)

every_file = pytest.mark.parametrize("name", RECORDS)


@pytest.mark.parametrize("name", PLAIN)
def test_one_conversation_reads_alike_in_every_format(name):
    format_, records = PLAIN[name]
    read = session(lines(*records))
    assert format_of(lines(*records)) == format_
    assert said(read) == logs.TOLD
    (call,), result = read.entries[1]["toolCalls"], read.entries[2]
    assert (call["id"], call["arguments"]) == ("c1", {"port": "Oslo"})
    assert (result["id"], result["name"]) == ("c1", "tide")
    assert (read.title, read.warnings) == ("Tides?", [])


@pytest.mark.parametrize("name", PLAIN)
def test_usage_is_counted_once_and_never_made_up(name):
    unmeasured = name.startswith(("chat", "responses", "agents"))
    expected = logs.TOKENS if name == "chat exchange" else None if unmeasured else logs.TWICE
    assert usage(session(lines(*RECORDS[name]))) == expected


@every_file
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_how_a_file_was_saved_changes_nothing(name, encoding):
    clean = lines(*RECORDS[name])
    indented = b"\n".join(map(document, RECORDS[name]))
    for text in (clean.decode(), indented.decode()):
        for saved in (
            text.rstrip(),
            text.replace("\n", "\r\n"),
            text.replace("\n", "\r"),
            "\n \n" + text.replace("\n", "\n\n"),
        ):
            assert sessions(saved.encode(encoding)) == sessions(clean)


@pytest.mark.parametrize("name", ["busy claude code", "busy codex", "chat lines", "genai", "langsmith"])
def test_a_log_saved_as_one_list_reads_alike(name):
    assert sessions(document(RECORDS[name])) == sessions(lines(*RECORDS[name]))


@pytest.mark.parametrize(
    "name", ["chat exchange", "codex", "claude code", "langchain flat", "pydantic", "atif"]
)
@pytest.mark.parametrize("spelling", [rb"\1.0", rb'"\1"'])
def test_counts_may_be_spelled_as_fractions_or_text(name, spelling):
    clean = lines(*RECORDS[name])
    respelled = re.sub(rb'(?<=": )(\d+)', spelling, clean)
    assert respelled != clean
    assert usage(session(respelled)) == usage(session(clean))


@every_file
def test_where_a_long_log_is_cut_into_stretches_changes_nothing(name, monkeypatch):
    def outline(data):
        return {s.key: (s.entries, s.title, s.parent, s.branch_at, s.subagents) for s in sessions(data)}

    whole = outline(lines(*RECORDS[name]))
    monkeypatch.setattr(threads, "STRETCH_CHARACTERS", 1)
    assert outline(lines(*RECORDS[name])) == whole


@pytest.mark.parametrize("name", ["chat lines", "codex", "claude code", "pydantic lines", "genai"])
def test_a_log_keeps_its_key_as_it_grows(name):
    records = RECORDS[name]
    keys = {session(lines(*records[:size])).key for size in range(3, len(records) + 1)}
    assert len(keys) == 1


@every_file
def test_a_file_with_odd_values_gives_usable_sessions_or_a_refusal(name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        records = json.loads(json.dumps(RECORDS[name]))
        for _ in range(chance.randint(1, 4)):
            _mutate(records, chance)
        _check(lines(*records))


@every_file
def test_a_damaged_file_gives_usable_sessions_or_a_refusal(name):
    chance = random.Random(name)
    for _ in range(ROUNDS // 4):
        data = bytearray(chance.choice([lines(*RECORDS[name]), b"\n".join(map(document, RECORDS[name]))]))
        start = chance.randrange(len(data))
        data[start : start + chance.choice([0, 1, 40, len(data)])] = chance.randbytes(chance.randrange(3))
        _check(bytes(data))


@pytest.mark.parametrize("sample", MANIFEST, ids=lambda sample: sample["file"])
def test_a_real_transcript_is_read_whole(sample):
    data, expected = (SAMPLES / sample["file"]).read_bytes(), sample["expected"]
    read = _check(data)
    entries = [entry for transcript in read for entry in transcript.entries]
    names = [call["name"] for entry in entries for call in entry.get("toolCalls", ())]
    assert format_of(data) == sample["format"]
    assert len(read) >= expected["sessions_min"]
    assert len(names) == expected.get("tool_calls", expected.get("tool_calls_max"))
    assert set(names) >= set(expected["tool_names"])
    for phrase in expected["phrases"]:
        assert any(phrase in text_of(entry) for entry in entries)


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def _mutate(records, chance):
    if not (places := list(_places(records))):
        return
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    value, move = holder[key], chance.randrange(6)
    if isinstance(value, str) and value.startswith("[{") and move:  # Spans hold JSON as text.
        _mutate(inner := json.loads(value), chance)
        holder[key] = json.dumps(inner)
    elif move == 0:
        del holder[key]
    elif move == 1:
        holder[key] = copy.deepcopy(other[other_key])
    elif move == 2 and isinstance(holder, list):
        holder.insert(chance.randrange(len(holder)), copy.deepcopy(value))
    elif move == 2 and isinstance(other_key, str):
        holder[other_key] = copy.deepcopy(chance.choice([other[other_key], *ODD_VALUES]))
    else:
        holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))


def _check(data):
    try:
        read = sessions(data)
    except Refused as refusal:
        assert str(refusal).startswith("file: ")
        return []
    sizes = {}
    for transcript in read:
        start = transcript.branch_at or 0
        assert start <= sizes.get(transcript.parent, 0), data
        sizes[transcript.key] = size = start + len(transcript.entries)
        assert all(0 <= index <= size for index in (*transcript.setups, *transcript.subagents)), data
        for index, entry in enumerate(transcript.entries, start):
            assert mend_entry(entry) == [], data
            assert not is_record(entry) or all(kept < index for kept in entry.get("kept", ())), data
        Conversation().add(transcript.entries).closed()
        jsontext.encode([transcript.entries, transcript.raw, infer_tools(transcript.entries)]).decode()
    return read
