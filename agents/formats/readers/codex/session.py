"""The lines of one Codex session or branch, as entries."""

import re
from collections import defaultdict, deque
from dataclasses import replace
from typing import Any

from agents.formats import titles
from agents.formats.readers.exchanges import read_tools
from agents.formats.readers.openai_responses import ENCRYPTED_SUMMARIES
from agents.formats.readers.threads import MAX_HELD_LINES, Thread
from agents.formats.readers.values import (
    annotate,
    compaction,
    duration_of,
    mark_of,
    object_at,
    parsed,
    text_at,
    time_of,
    tokens_of,
    without,
)
from agents.formats.transcript import Transcript
from agents.formats.wire import CODECS
from agents.formats.wire.fields import Json, as_count, as_list, as_object, keep
from agents.formats.wire.responses.read import is_from_model
from agents.harness.turns import Tokens, Turn, sum_tokens, text_of

_CODEC = CODECS["openai-responses"]
_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_EXIT_CODE = re.compile(r"(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_HEADER_CHARACTERS = 200
_VISIBLE_TURNS = 50_000  # More than any model's context holds.
# These events only say again what the items say.
_REPEATS = (
    *("user_message", "agent_message", "agent_reasoning", "agent_reasoning_raw_content"),
    *("item_completed", "context_compacted"),
)


class Session(Thread):
    def __init__(self, head: Transcript) -> None:
        super().__init__(head)
        self._context: Json = {}
        self._totals = [0] * len(_COUNTS)
        self._visible: deque[tuple[int, int]] = deque(maxlen=_VISIBLE_TURNS)  # Each turn's mark and index.
        # A reply is several items, and its usage may be reported only after their results.
        self._reply: list[Json] = []
        self._after: list[Json] = []
        self._tokens: Tokens | None = None

    def inherit(self, parent: Any) -> None:
        super().inherit(parent)
        self._totals = parent._totals  # Shared: the totals run on across a rewind.
        self._visible.extend(seen for seen in parent._visible if seen[1] < self.size)

    def take_line(self, line: Json) -> None:
        kind, payload = line["type"], as_object(line.get("payload"))
        event = payload.get("type") if kind == "event_msg" else None
        if event == "token_count":
            self._count(object_at(payload, "info", "total_token_usage"))
        elif event == "thread_name_updated":
            self.stretch.title = titles.tidy(text_at(payload, "thread_name") or "")
        elif kind == "response_item" and payload and payload.get("type") != "ghost_snapshot":
            self._take_item(line, payload)
        elif kind == "session_meta" and "session_meta" not in self._context:
            self._take_meta(payload)
        elif kind == "turn_context":
            self._take_context(line, payload)
        elif kind == "compacted":
            self._add_record(line, text_at(payload, "message"), as_list(payload.get("replacement_history")))
        elif event not in _REPEATS:
            self._hold(line)

    def _take_item(self, line: Json, item: Json) -> None:
        if item.get("type") in ENCRYPTED_SUMMARIES:
            self._add_record(line, None, [item])
        elif item.get("type") == "additional_tools":
            self.change_setup(replace(self.setup, tools=read_tools(item.get("tools"))))
        elif is_from_model(item):
            if len(self._reply) > MAX_HELD_LINES or any(_is_item(held) for held in self._after):
                self.settle()
            self._reply.append(line)
        else:
            self._hold(line)

    def _hold(self, line: Json) -> None:
        self._after.append(line)
        if not self._reply or len(self._after) > MAX_HELD_LINES:
            self.settle()

    def _take_meta(self, meta: Json) -> None:
        self._context["session_meta"] = True
        system = text_at(meta.get("base_instructions"), "text") or text_at(meta, "instructions")
        self.change_setup(replace(self.setup, system=system))
        self.stretch.raw |= without(meta, "base_instructions", "instructions")
        spawn = object_at(meta, "source", "subagent", "thread_spawn")
        if self.stretch.branch_at is None:
            self.stretch.parent = text_at(meta, "parent_thread_id") or text_at(spawn, "parent_thread_id")

    def _take_context(self, line: Json, context: Json) -> None:
        changes = {k: v for k, v in context.items() if k != "turn_id" and self._context.get(k) != v}
        if not changes:
            return
        self.settle()
        self._context |= changes
        self.note({**line, "payload": changes})
        if model := text_at(context, "model"):
            settings: Json = {"model": model}
            if effort := text_at(context, "effort"):
                settings["providerOptions"] = {_CODEC.name: {"reasoning": {"effort": effort}}}
            self.change_setup(replace(self.setup, settings=settings))

    def _count(self, usage: Json) -> None:
        """Totals are running ones and come twice, so a reply used what they grew by."""
        if not usage or not self._reply:
            return
        totals = [as_count(usage.get(key)) for key in _COUNTS]
        grown = [now - before for now, before in zip(totals, self._totals, strict=True)]
        self._totals[:] = totals
        if any(grown):  # They start again when a session is resumed.
            self._tokens = sum_tokens([self._tokens, tokens_of(*(totals if min(grown) < 0 else grown))])

    def settle(self) -> None:
        reply, after = self._reply, self._after
        self._reply, self._after = [], []
        if reply:
            (turn,) = _CODEC.read_messages([line["payload"] for line in reply])
            annotate(turn, model=text_at(self.setup.settings, "model"), tokens=self._tokens)
            self._tokens = None
            self._add_turn(turn, reply[-1])
        for line in after:
            if _is_item(line):
                self._add_turn(_CODEC.read_messages([line["payload"]])[0], line)
            else:
                self.note(line)

    def _add_turn(self, turn: Turn, line: Json) -> None:
        annotate(turn, ts=time_of(line.get("timestamp")))
        if turn["role"] == "tool":
            self._read_outcome(turn, text_of(turn))
        self._visible.append((mark_of(turn), self.size))
        self.add(turn)

    def _read_outcome(self, result: Turn, text: str) -> None:
        """The text stays as the model saw it. It may wrap a command's output, or name a subagent."""
        wrapped = as_object(parsed(text)) if text.startswith(('{"output"', '{"agent_id"')) else {}
        metadata = as_object(wrapped.get("metadata"))
        stated = _EXIT_CODE.search(text, 0, _HEADER_CHARACTERS)
        if metadata.get("exit_code") or (stated and int(stated[1])):
            result["isError"] = True
        annotate(result, ms=duration_of(metadata.get("duration_seconds")))
        if agent := text_at(wrapped, "agent_id"):
            self.stretch.subagents[self.size] = agent

    def _add_record(self, line: Json, summary: str | None, history: list[Any]) -> None:
        self.settle()
        encrypted = [item for item in history if as_object(item).get("type") in ENCRYPTED_SUMMARIES]
        earlier = defaultdict(list)
        for mark, index in self._visible:
            earlier[mark].append(index)
        kept, unmatched = [], []
        for turn in reversed(_CODEC.read_messages([item for item in history if item not in encrypted])):
            if indexes := earlier[mark := mark_of(turn)]:
                kept.append((mark, indexes.pop()))
            elif not summary or summary not in text_of(turn):
                unmatched.append(turn)
        self._visible = deque(reversed(kept), maxlen=_VISIBLE_TURNS)
        readable = summary or (None if encrypted else "")
        record = compaction(readable, time_of(line.get("timestamp")), [index for _, index in kept])
        keep(record, _CODEC.name, encrypted[-1] if encrypted else None)
        keep(record, "alsoInPrompt", unmatched[::-1])
        self.add(record)


def _is_item(line: Json) -> bool:
    payload = line.get("payload")
    return line["type"] == "response_item" and isinstance(payload, dict) and not is_from_model(payload)
