"""The rows of one Claude Code session, branch or subagent, as entries."""

from typing import Any

from agents.formats.readers.claude_code.places import Places
from agents.formats.readers.claude_code.requests import Requests, read_snapshot
from agents.formats.readers.claude_code.rows import (
    blocks_in,
    injected_blocks,
    is_prompt,
    role_of,
    session_of,
    text_in,
)
from agents.formats.readers.threads import MAX_HELD_LINES, Thread
from agents.formats.readers.values import annotate, compaction, object_at, text_at, time_of, without
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire import CODECS
from agents.formats.wire.anthropic.read import read_block
from agents.formats.wire.blocks import turn_from
from agents.formats.wire.fields import Json, as_count, as_object, keep
from agents.harness.turns import Turn

_CODEC = CODECS["anthropic"]
_READ_KEYS = frozenset(("type", "message", "timestamp", "parentUuid", "isSidechain"))
# Every row repeats these. A turn keeps one only where it has changed.
_SESSION_KEYS = frozenset(
    ("sessionId", "session_id", "agentId", "cwd", "version", "gitBranch", "slug", "userType", "entrypoint")
)


class Session(Thread):
    def __init__(self, head: Transcript, places: Places, requests: Requests) -> None:
        super().__init__(head)
        self.runs: dict[str, str] = {}  # By call id: the key of the subagent that it started.
        self._places = places
        self._requests = requests
        self._snapshot = Setup()
        self._facts: Json = {}
        self._named_by_user = False
        # One reply is split over rows that share its id, and results can come between them.
        self._reply_id: str | None = None
        self._reply: list[Json] = []
        self._after: list[Json] = []
        self._boundary: Json | None = None

    def inherit(self, parent: Any) -> None:
        super().inherit(parent)
        self._snapshot = parent._snapshot

    def name(self, title: str | None, by_user: bool) -> None:
        if by_user or not self._named_by_user:
            self.stretch.title, self._named_by_user = title, by_user

    def call_with_prompt(self, prompt: str) -> str | None:
        """The id of the call, in the reply under way, that gave a subagent this prompt."""
        for block in (block for row in self._reply for block in blocks_in(row)):
            call = text_at(block, "id")
            if call and call not in self.runs and object_at(block, "input").get("prompt") == prompt:
                return call
        return None

    def take_row(self, row: Json) -> None:
        if row.get("subtype") == "compact_boundary":
            self.settle()
            self._boundary = row
        elif row.get("isCompactSummary") is True:
            self._add_record(row)
        elif (role := role_of(row)) == "assistant":
            reply_id = text_at(row["message"], "id")
            if reply_id is None or reply_id != self._reply_id or not self._reply:
                self.settle()
            self._reply_id = reply_id
            self._reply.append(row)
        elif (self._reply or self._after or "rendered" in row) and not is_prompt(row):
            self._after.append(row)
        else:
            if role:
                self.settle()
            self._add_rows([row])
        if len(self._reply) + len(self._after) > MAX_HELD_LINES:
            self.settle()

    def settle(self) -> None:
        if self._boundary:
            self._add_record({})
        self._add_held()

    def _add_held(self) -> None:
        reply, after = self._reply, self._after
        self._reply, self._after = [], []
        if reply:
            self._add_reply(reply)
        if after:
            self._add_rows(after)

    def _add_reply(self, rows: list[Json]) -> None:
        """Every row repeats the usage, and the last has the final count."""
        last, message, blocks = Json(), Json(), []
        for row in rows:
            last |= row
            message |= row["message"]
            blocks += blocks_in(row)
        message["content"] = blocks
        if message.get("model") == "<synthetic>":  # Claude Code wrote it, and no model was called.
            message["model"] = message["usage"] = None
        elif model := text_at(message, "model"):
            sent, snapshot = self._requests.setup_of(last), self._snapshot
            settings = sent.settings or {"model": model}
            self.change_setup(Setup(sent.system or snapshot.system, sent.tools or snapshot.tools, settings))
        turns = _CODEC.read_output(message)
        keep(turns[-1], "usage", message.get("usage"))
        if last.get("isApiErrorMessage") is True:
            turns[-1]["isError"] = True
        start = self.size
        for turn in self._dated(turns, last):
            self.add(turn)
        for row in rows:
            self._places.locate(row, start, self.size)

    def _add_rows(self, rows: list[Json]) -> None:
        """Results go first, since nothing may come between them and their calls."""
        injected: dict[str, list[Json]] = {}
        read = []
        for row in rows:
            if turns := self._turns_in(row):
                read.append((row, turns))
            elif injected_blocks(row):
                injected.setdefault(text_at(row, "renderedRole") or "user", []).append(row)
            else:
                read.append((row, []))
        read.sort(key=lambda pair: not pair[1] or pair[1][0]["role"] != "tool")
        for row, turns in read:
            start = self.size
            for turn in turns:
                if turn["role"] == "tool":
                    self._read_details(turn, row)
                self.add(turn)
            if not turns:
                self._note_row(row)
            self._places.locate(row, start, self.size)
        for role in sorted(injected, reverse=True):
            self._add_injected(role, injected[role])

    def _add_injected(self, role: str, rows: list[Json]) -> None:
        """Context that the program put in the prompt, a little on each row."""
        for row in rows:
            self._note_row(without(row, "rendered", "renderedRole"))
            self._places.locate(row, self.size, self.size + 1)
        blocks = [block for row in rows for block in injected_blocks(row)]
        turn = turn_from(role, [read_block(block) for block in blocks])
        self.add(self._dated([turn], {"timestamp": rows[-1].get("timestamp"), "isMeta": True})[0])

    def _note_row(self, row: Json) -> None:
        attachment = as_object(row.get("attachment"))
        if attachment.get("type") == "prompt_snapshot":
            self._snapshot = read_snapshot(attachment, self._snapshot)
            row = {**row, "attachment": without(attachment, "systemPrompt", "tools")}
        self.note(self._own_fields(row) | {k: row[k] for k in ("type", "timestamp", "message") if k in row})

    def _turns_in(self, row: Json) -> list[Turn]:
        if role := role_of(row):
            return self._dated(_CODEC.read_messages([{**row["message"], "role": role}]), row)
        attachment = as_object(row.get("attachment"))
        if attachment.get("type") == "queued_command":  # The user typed it while the agent worked.
            return self._dated(
                _CODEC.read_messages([{"role": "user", "content": attachment.get("prompt")}]), row
            )
        return []

    def _read_details(self, result: Turn, row: Json) -> None:
        details = as_object(row.get("toolUseResult"))
        annotate(result, ms=as_count(details.get("totalDurationMs", details.get("durationMs"))) or None)
        run = self.runs.pop(result.get("id", ""), None)
        if not run and (agent := text_at(details, "agentId")):
            run = f"{session_of(row)}/{agent}"
        if run:
            self.stretch.subagents[self.size] = run

    def _add_record(self, summary: Json) -> None:
        boundary, self._boundary = self._boundary or {}, None
        self._add_held()
        created = time_of(boundary.get("timestamp", summary.get("timestamp")))
        record = compaction(
            text_in(summary), created, self._places.kept_by(object_at(boundary, "compactMetadata"))
        )
        keep(record, "log", self._own_fields(summary) | self._own_fields(boundary))
        self.add(record)

    def _dated(self, turns: list[Turn], row: Json) -> list[Turn]:
        if (ts := time_of(row.get("timestamp"))) is not None:
            for turn in turns:
                turn["ts"] = ts
        keep(turns[-1], "log", self._own_fields(row))
        return turns

    def _own_fields(self, row: Json) -> Json:
        fields = {}
        for key, value in row.items():
            if key not in _SESSION_KEYS:
                if key not in _READ_KEYS and value is not None:
                    fields[key] = value
            elif key not in self._facts:
                self._facts[key] = self.stretch.raw[key] = value
            elif value != self._facts[key]:
                self._facts[key] = fields[key] = value
        return fields
