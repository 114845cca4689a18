"""The lines of one Codex session or branch, as entries."""

import re
from collections import defaultdict, deque
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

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
_PRIVATE = "internal_chat_message_metadata_passthrough"  # A field of items that no public API takes.
_HEADER_CHARACTERS = 200
_VISIBLE_TURNS = 50_000  # More than any model's context holds.
# These events only say again what the items say.
_REPEATS = (
    *("user_message", "agent_message", "agent_reasoning", "agent_reasoning_raw_content"),
    *("item_completed", "context_compacted"),
)


class _Seen(NamedTuple):
    mark: int
    at: int
    is_users: bool


class Session(Thread):
    def __init__(self, head: Transcript) -> None:
        super().__init__(head)
        self._context: Json = {}
        self._totals = [0] * len(_COUNTS)
        self._visible: deque[_Seen] = deque(maxlen=_VISIBLE_TURNS)
        # A reply is several items, and its usage may be reported only after their results.
        self._reply: list[Json] = []
        self._after: list[Json] = []
        self._tokens: Tokens | None = None

    def inherit(self, parent: Any) -> None:
        super().inherit(parent)
        self._totals = parent._totals  # Shared: the totals run on across a rewind.
        self._visible.extend(seen for seen in parent._visible if seen.at < self.size)

    def take_line(self, line: Json) -> None:
        kind, payload = line["type"], as_object(line.get("payload"))
        event = payload.get("type") if kind == "event_msg" else None
        if event == "token_count":
            self._count(object_at(payload, "info", "total_token_usage"))
            self.stretch.raw["token_count"] = payload
        elif event == "thread_name_updated":
            self.stretch.title = titles.tidy(text_at(payload, "thread_name") or "")
        elif kind == "response_item" and payload and payload.get("type") != "ghost_snapshot":
            self._take_item(line, payload)
        elif kind == "session_meta" and "session_meta" not in self._context:
            self._take_meta(payload)
        elif kind == "turn_context":
            self._take_context(line, payload)
        elif kind == "compacted":
            self._add_record(line, text_at(payload, "message"), payload.get("replacement_history"))
        elif event not in _REPEATS:
            self._hold(line)

    def _take_item(self, line: Json, item: Json) -> None:
        if _PRIVATE in item:
            line[_PRIVATE] = item.pop(_PRIVATE)
        if item.get("type") in ENCRYPTED_SUMMARIES:
            self._add_record(line, None, [item])
        elif item.get("type") == "additional_tools":
            self.change_setup(replace(self.setup, tools=read_tools(item.get("tools"))))
        elif is_from_model(item):
            if self._tokens or len(self._reply) > MAX_HELD_LINES or any(map(_is_item, self._after)):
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
            self._add_turn(turn, reduce(or_, reply))
        for line in after:
            if _is_item(line):
                self._add_turn(_CODEC.read_messages([line["payload"]])[0], line)
            else:
                self.note(line)

    def _add_turn(self, turn: Turn, line: Json) -> None:
        annotate(turn, ts=time_of(line.get("timestamp")))
        if len(line) > 3:
            keep(turn, "log", without(line, "timestamp", "type", "payload"))
        if turn["role"] == "tool":
            self._read_outcome(turn, text_of(turn))
        self._visible.append(_Seen(mark_of(turn), self.size, turn["role"] == "user"))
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

    def _add_record(self, line: Json, summary: str | None, history: Any) -> None:
        """`history` is the prompt from here on. Releases that did not save it kept the user's messages."""
        self.settle()
        items = [without(as_object(item), _PRIVATE) for item in as_list(history)]
        encrypted = [item for item in items if item.get("type") in ENCRYPTED_SUMMARIES]
        if history is None:
            kept, fresh = [seen for seen in self._visible if seen.is_users], list[Turn]()
        else:
            kept, fresh = self._matched(
                _CODEC.read_messages([item for item in items if item not in encrypted])
            )
        self._visible = deque(kept, maxlen=_VISIBLE_TURNS)
        readable = summary or (None if encrypted else "")
        record = compaction(readable, time_of(line.get("timestamp")), [seen.at for seen in kept])
        keep(record, _CODEC.name, encrypted[-1] if encrypted else None)
        if line["type"] == "compacted":
            keep(record, "log", without(as_object(line.get("payload")), "message", "replacement_history"))
        self.add(record)
        for turn in fresh:
            if not summary or summary not in text_of(turn):
                self._add_turn(turn, {"timestamp": line.get("timestamp")})

    def _matched(self, turns: list[Turn]) -> tuple[list[_Seen], list[Turn]]:
        """Those of the turns that were already in the prompt, and the others."""
        earlier = defaultdict(list)
        for seen in self._visible:
            earlier[seen.mark].append(seen)
        kept, fresh = [], []
        for turn in reversed(turns):
            if alike := earlier[mark_of(turn)]:
                kept.append(alike.pop())
            else:
                fresh.append(turn)
        return kept[::-1], fresh[::-1]


def _is_item(line: Json) -> bool:
    payload = line.get("payload")
    return line["type"] == "response_item" and isinstance(payload, dict) and not is_from_model(payload)
