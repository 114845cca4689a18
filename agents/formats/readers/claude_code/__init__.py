"""Claude Code's session logs, and what it prints with `--output-format stream-json`."""

from collections.abc import Iterator
from typing import Any

from agents.formats import titles
from agents.formats.readers.claude_code.places import Places
from agents.formats.readers.claude_code.requests import Requests
from agents.formats.readers.claude_code.rows import (
    is_prompt,
    is_repeat,
    is_sidechain,
    role_of,
    session_of,
    text_in,
)
from agents.formats.readers.claude_code.session import Session
from agents.formats.readers.rewinds import ROOT, Exchanges, Router
from agents.formats.readers.threads import Recent, stretches
from agents.formats.readers.values import text_at
from agents.formats.source import Source
from agents.formats.transcript import Transcript
from agents.formats.wire.fields import Json

FORMAT = "claude-code"


def recognises(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and isinstance(record.get("message"), dict)
        and "uuid" in record
        and ("parentUuid" in record or "parent_tool_use_id" in record)
    )


def read(source: Source) -> Iterator[Transcript]:
    log = _Log(source)
    return stretches(source, map(log.take_row, source.records()), log.threads)


def _exchanges(source: Source) -> Exchanges:
    """Only a prompt can start a branch: parallel calls fork the chain of parents too, and abandon nothing."""
    exchanges = Exchanges()
    located: Recent[int] = Recent()
    latest: dict[str, int] = {}  # By session.
    current = root = ROOT
    is_chained = False
    for row in source.preview():
        if not (uuid := text_at(row, "uuid")) or is_sidechain(row):
            continue
        parent = located.get(text_at(row, "parentUuid") or "")
        session = session_of(row) or (exchanges.sessions[current] if latest else uuid)
        is_chained = is_chained or parent is not None
        # A resumed session chains on under a new id. Logs that were joined end to end do not.
        if session not in latest and parent is None:
            current = root = exchanges.add(source.line if latest else 0, ROOT, session)
        if uuid not in located and is_prompt(row):
            if parent is None:
                restarts = is_chained and row.get("parentUuid", "") is None
                parent = root if restarts else latest.get(session, current)
            current = exchanges.add(source.line, parent, session)
        latest[session] = current
        # Bookkeeping that was written after a rewind leads back to where the user went.
        leads_back = row.get("type") not in ("user", "assistant") or row.get("isMeta")
        located.put(uuid, parent if leads_back and parent is not None else current)
    if not latest:
        exchanges.add(0, ROOT, "")
    return exchanges


class _Log:
    def __init__(self, source: Source) -> None:
        self.threads: list[Session] = []
        self._source = source
        self._places = Places()
        self._requests = Requests()
        self._subagents: dict[str, Session] = {}
        self._router = Router(_exchanges(source), self._new_thread)
        self._latest = self._router.session

    def take_row(self, row: Any) -> None:
        if not isinstance(row, dict) or not ("type" in row or "message" in row):
            self._source.set_aside("it is not a line of a Claude Code log")
            return
        uuid = text_at(row, "uuid") or ""
        main = self._router.thread_at(self._source.line, uuid)
        if uuid in self._places:  # A compaction writes the lines that it keeps a second time.
            return
        if title := text_at(row, "customTitle", "aiTitle"):
            self._router.session.name(titles.tidy(title), by_user="customTitle" in row)
            return
        if uuid or role_of(row):
            self._latest = self._subagent(row, main) if is_sidechain(row) else main
        if uuid:
            self._places.put(uuid, (self._latest.key, range(0)))
        if row.get("type") in ("api-request", "api-request-shape"):
            row = self._requests.take_row(row)
        if not is_repeat(row):
            self._latest.take_row(row)

    def _new_thread(self, head: Transcript) -> Session:
        head.program = FORMAT
        self.threads.append(Session(head, self._places, self._requests))
        return self.threads[-1]

    def _subagent(self, row: Json, main: Session) -> Session:
        """Version 1 tells runs apart by their chains of parents, and later versions by an id."""
        own_id = text_at(row, "agentId", "parent_tool_use_id")
        before = self._places.session_of(text_at(row, "parentUuid", "logicalParentUuid"))
        if not own_id and before in self._subagents:
            return self._subagents[before]
        session = session_of(row) or main.key
        key = f"{session}/{own_id or text_at(row, 'uuid')}"
        if key not in self._subagents:
            call = text_at(row, "parent_tool_use_id") or main.call_with_prompt(text_in(row))
            head = Transcript(key, parent=main.key if main.is_needed or call else session, parent_call=call)
            self._subagents[key] = self._new_thread(head)
            if call:
                main.is_needed, main.runs[call] = True, key
        return self._subagents[key]
