"""Reading a file in a test, with its stretches joined."""

import io
import json

from agents.formats.reading import read
from agents.harness.turns import sum_tokens, text_of


def lines(*records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def document(value):
    return json.dumps(value, indent=1).encode()


def format_of(data):
    return read(io.BytesIO(data), "file").format


def sessions(data):
    found = {}
    for stretch in read(io.BytesIO(data), "file").transcripts:
        session = found.setdefault(stretch.key, stretch)
        if session is not stretch:
            assert not session.last
            session.entries += stretch.entries
            session.warnings += stretch.warnings
            session.setups |= stretch.setups
            session.subagents |= stretch.subagents
            session.raw |= stretch.raw
            session.title, session.last = stretch.title or session.title, stretch.last
    assert all(session.last for session in found.values())
    return list(found.values())


def session(data):
    (only,) = sessions(data)
    return only


def said(transcript):
    """Each entry as "role: text", and then the names of its calls."""
    return [
        " ".join(
            [f"{entry.get('role', 'summary')}:", *filter(None, [text_of(entry)])]
            + [f"{call['name']}()" for call in entry.get("toolCalls", ())]
        )
        for entry in transcript.entries
    ]


def usage(*transcripts):
    return sum_tokens(entry.get("tokens") for transcript in transcripts for entry in transcript.entries)
