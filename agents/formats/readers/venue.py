"""Venue's own lossless export."""

from collections.abc import Iterator
from typing import Any

from agents.errors import Refused
from agents.formats import nesting
from agents.formats.readers.values import Keys, content_key, object_at, text_at
from agents.formats.shapes import is_tokens
from agents.formats.source import Source
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.fields import Json

FORMAT = "venue"
VERSION = 1

_KINDS = {str: "text", list: "a list", dict: "an object", int: "a whole number"}


def recognises(record: Any) -> bool:
    return nesting.is_export(record)


def read(source: Source) -> Iterator[Transcript]:
    keys = Keys()
    for export in source.records():
        if not recognises(export):
            source.set_aside("it is not a Venue export")
            continue
        try:
            transcripts = _read_export(export, keys)
        except Refused as error:
            raise Refused(f"the export at line {source.line}: {error}") from None
        yield from transcripts


def _read_export(export: Json, keys: Keys) -> list[Transcript]:
    version = _field(export, "version", int)
    if version is not None and version > VERSION:
        raise Refused(f"version {version} is from a newer Venue; this one reads version {VERSION}")
    sessions = [_field(export, "session", dict) or {}, *(_objects(export, "subagents") or ())]
    transcripts = [_read_session(session, object_at(export, "agent")) for session in sessions]
    key_of: dict[str | None, str] = {}  # By session id.
    for session, transcript in zip(sessions, transcripts, strict=True):
        transcript.key = keys.distinct(transcript.key)
        if key_of:
            transcript.parent = key_of.get(text_at(session, "subagentOf"), transcripts[0].key)
        key_of[text_at(session, "sessionId")] = transcript.key
    for transcript in transcripts:
        links = ((index, text_at(entry, "subagent")) for index, entry in enumerate(transcript.entries))
        transcript.subagents = {index: key_of[sid] for index, sid in links if sid and sid in key_of}
    return transcripts


def _read_session(session: Json, agent: Json) -> Transcript:
    conversation = _field(session, "conversation", list)
    if conversation is None:
        raise Refused("session.conversation is missing")
    entries = nesting.flatten(conversation)
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict) or not ("role" in entry or "summary" in entry):
            raise Refused(f"entry {index} is neither a turn with a role nor a compaction with a summary")

    transcript = Transcript("", entries, _setups(session, len(entries)))
    transcript.title = _field(session, "title", str)
    transcript.program = _field(session, "program", str)
    transcript.raw = _field(session, "raw", dict) or {}
    transcript.warnings = [text for text in _field(session, "warnings", list) or () if type(text) is str]
    transcript.exported = {
        "agentId": text_at(agent, "agentId"),
        "config": object_at(agent, "config"),  # For display: a file gains no power.
        "created": _field(session, "created", int),
        "sideUsage": {
            model: used for model, used in object_at(session, "sideUsage").items() if is_tokens(used)
        },
        "parent": _parent(object_at(session, "parent")),
        "supplied": {part: how for part, how in object_at(session, "supplied").items() if type(how) is str},
    }
    own_id = text_at(session, "sessionId")
    transcript.key = f"venue:{own_id}" if own_id else content_key(transcript, None)
    return transcript


def _parent(link: Json) -> tuple[str, str, int | None] | None:
    match link:
        case {"sessionId": str(sid), "relation": "fork" | "branch" | "subagent" as relation} if sid.isalnum():
            return sid, relation, _field(link, "index", int)
    return None


def _setups(session: Json, size: int) -> dict[int, Setup]:
    setups = {0: _setup(session)}
    for change in _objects(session, "setups") or []:
        index = _field(change, "index", int)
        if index is None or not 0 <= index <= size:
            raise Refused(f"each of setups needs an index from 0 to {size}")
        setups[index] = _setup(change)
    return dict(sorted(setups.items()))


def _setup(holder: Json) -> Setup:
    return Setup(_field(holder, "system", str), _objects(holder, "tools"), _field(holder, "settings", dict))


def _objects(holder: Json, key: str) -> Any:
    items = _field(holder, key, list)
    if not all(isinstance(item, dict) for item in items or ()):
        raise Refused(f"each of {key} must be an object")
    return items


def _field(holder: Json, key: str, kind: type) -> Any:
    value = holder.get(key)
    if value is not None and type(value) is not kind:
        raise Refused(f"{key} must be {_KINDS[kind]}")
    return value
