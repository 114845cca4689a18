"""Storing a live cycle's turns and requests, in as few transactions as safety allows."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.errors import ModelFailed
from agents.harness.loop import Trace
from agents.harness.prompt import Prompt
from agents.harness.turns import Turn, is_record
from agents.harness.world import Model, now_ms
from agents.models import Session
from agents.models.cycles import Cycle, Work
from agents.runtime.models import ProviderModel
from agents.store import cycles, events, sent, sessions, tally
from agents.store.faults import Unavailable
from agents.store.history import history_of
from agents.store.threads import db

_SOURCES = {"assistant": "transition", "tool": "tool", "user": "transition"}


def text_topic(session_id: int) -> str:
    """Says `{index, text}`, the reply so far, as a model writes it. It is heard in this process alone."""
    return f"text/{session_id}"


class Unsaved(Exception):
    """The database failed, which is no fault of the agent's. The cycle resumes from what was stored."""


@dataclass
class ModelCall:
    body: tuple[str, bytes] | None = None  # The format and the bytes, until they are stored.
    request: int | None = None  # Their id afterwards.
    reply: Turn | None = None
    turn: Turn | None = None  # None for a subgoal's reply, or one that was cut off.


class Recorder:
    """Stands between the harness and both the store and the model.

    Turns wait here until something is about to happen outside: a tool is to run, or the model is to be
    called. So a reply is on disk before its calls start, and the last reply is stored in the very
    transaction that ends the cycle.
    """

    def __init__(self, cycle: Cycle, session: Session, task: Work | None) -> None:
        self.cycle, self.session, self.task = cycle, session, task
        self.trace = Trace(task=task.resolution if task else None)
        self.calls: list[ModelCall] = []
        self.stored: dict[int, Turn] = {}
        self.waiting: list[Turn] = []
        self.first_prompt: Prompt | None = None
        # A cancelled wait leaves its transaction running in a thread, and the ending must follow it.
        self.lock = threading.Lock()
        self.began = now_ms()
        self._in_batch = False
        self._text = ""

    async def record(self, entries: Sequence[Turn]) -> None:
        for entry in entries:
            stamps: Turn = {} if is_record(entry) else {"ts": now_ms(), "source": _SOURCES[entry["role"]]}
            self.waiting.append({**entry, **stamps})
            if entry.get("role") == "assistant" and "ms" in entry:
                self.calls[-1].turn = self.waiting[-1]
        self._in_batch = "toolCalls" in entries[-1]
        if self._in_batch:
            await self._flush()

    def watching(self, model: Model) -> Model:
        if isinstance(model, ProviderModel):
            format_ = model.endpoint.format

            async def note_body(body: bytes) -> None:
                self.calls[-1].body = (format_, body)

            model = replace(model, on_send=note_body, on_text=self._show_text)
        return _Watched(model, self)

    async def ask(self, model: Model, prompt: Prompt) -> Turn:
        if self.waiting or any(call.body for call in self.calls):
            await self._flush()
        self.first_prompt = self.first_prompt or prompt
        self.calls.append(call := ModelCall())
        self._text = ""
        try:
            call.reply = await model(prompt)
        except ModelFailed as failure:
            call.reply = failure.reply
            raise
        return call.reply

    def write(self) -> None:
        """Store what is waiting. Call it within `sessions.locked`."""
        session, start = self.session, self.session.size
        if self.waiting:
            sessions.append(session, self.waiting)
        self.stored |= zip(history_of(session)[start:].ids(), self.waiting, strict=True)
        indexes = {id(turn): index for index, turn in enumerate(self.waiting, start)}
        for call in self.calls:
            if call.body:
                call.request = sent.keep(session, indexes.get(id(call.turn), session.size), *call.body)
                call.body = None
        self.waiting = []

    def add_side_usage(self) -> None:
        for call in self.calls:
            if call.reply and not call.turn:
                tally.count_aside(self.session, call.reply)

    async def _flush(self) -> None:
        try:
            await db(self._save)
        except Unavailable as fault:
            raise Unsaved(fault) from None

    def _save(self) -> None:
        with self.lock, sessions.locked(self.session):
            cycles.require_held(self.cycle)
            self.write()
            if self.task and self.task.resolution != self.trace.task:
                self.task.resolution = self.trace.task
                Work.objects.filter(pk=self.task.pk).update(resolution=self.trace.task)

    def _show_text(self, more: str) -> None:
        if not self._in_batch:  # A subgoal's words never join the session.
            self._text += more
            events.announce(text_topic(self.session.pk), {"index": self.session.size, "text": self._text})


@dataclass(frozen=True)
class _Watched:
    model: Model
    recorder: Recorder

    @property
    def path(self) -> str:
        return self.model.path

    async def __call__(self, prompt: Prompt, /) -> Turn:
        return await self.recorder.ask(self.model, prompt)
