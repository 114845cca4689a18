"""Codex rollouts: Responses items, one on each line, among the harness's own events."""

import re
from collections.abc import Iterator
from typing import Any

from agents.formats import titles
from agents.formats.readers.codex.session import Session
from agents.formats.readers.rewinds import ROOT, Exchanges, Router
from agents.formats.readers.threads import stretches
from agents.formats.readers.values import digest, object_at, text_at
from agents.formats.source import Source
from agents.formats.transcript import Transcript
from agents.formats.wire.fields import Json, as_count, as_list

FORMAT = "openai-responses"

_LINE_TYPES = ("session_meta", "response_item", "turn_context", "event_msg", "compacted")
_SHAPES_THE_TREE = re.compile('"(?:user|session_meta|thread_rolled_back)"')


def recognises(record: Any) -> bool:
    return isinstance(record, dict) and record.get("type") in _LINE_TYPES and "payload" in record


def read(source: Source) -> Iterator[Transcript]:
    threads: list[Session] = []

    def new_thread(head: Transcript) -> Session:
        head.program = "codex"
        threads.append(Session(head))
        return threads[-1]

    def take_line(line: Any) -> None:
        if text_at(line, "type"):
            router.thread_at(source.line, text_at(line, "timestamp") or "").take_line(line)
        else:
            source.set_aside("it is not a line of a Codex rollout")

    router = Router(_exchanges(source), new_thread)
    return stretches(source, map(take_line, source.records()), threads)


def _exchanges(source: Source) -> Exchanges:
    """Going back in Codex appends an event that says how many of the user's turns were dropped."""
    exchanges = Exchanges()
    lineage: set[str] = set()  # A fork starts with a copy of its source, `session_meta` and all.
    before_prompts: list[int] = []  # The exchange that each standing prompt followed.
    current = ROOT
    for line in source.preview(_SHAPES_THE_TREE):
        kind, payload = text_at(line, "type"), object_at(line, "payload")
        own_id = text_at(payload, "id") if kind == "session_meta" else None
        if current == ROOT or (own_id and own_id not in lineage):
            current = exchanges.add(0 if current == ROOT else source.line, ROOT, own_id or digest(line))
            before_prompts = []
        session = exchanges.sessions[current]
        if own_id:
            lineage |= {own_id, text_at(payload, "forked_from_id") or own_id}
        elif kind == "response_item" and _is_prompt(payload):
            before_prompts.append(current)
            current = exchanges.add(source.line, current, session)
        elif payload.get("type") == "thread_rolled_back":
            standing = max(0, len(before_prompts) - as_count(payload.get("num_turns")))
            if dropped := before_prompts[standing:]:
                del before_prompts[standing:]
                current = exchanges.add(source.line, dropped[0], session)
    if current == ROOT:
        exchanges.add(0, ROOT, digest(next(source.preview())))
    return exchanges


def _is_prompt(item: Json) -> bool:
    if item.get("role") != "user":
        return False
    texts = (
        part if isinstance(part, str) else text_at(part, "text") for part in as_list(item.get("content"))
    )
    return any(text is None or titles.typed_text(text) for text in texts)
