"""Model calls and tool runs as conversations. Each call repeats the history, so only what is new is added."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from agents.formats.readers.traces.steps import ModelCall, Step, ToolRun, arrange
from agents.formats.readers.values import mark_of, without
from agents.formats.transcript import Setup, Transcript
from agents.formats.wire.calls import name_results
from agents.formats.wire.fields import keep
from agents.harness.turns import ToolCall, Turn, text_of

_REWRITTEN = "the program rewrote the history before this turn, so a rebuilt prompt differs from the one sent"
_NO_TEXT = "the trace holds no message text; its instrumentation may need content capture turned on"
_CUT = "the tracer dropped some of this call's messages; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"
_SAID_KEYS = ("content", "structuredContent", "parts")


@dataclass(eq=False)
class _Thread:
    transcript: Transcript
    trace: str
    setup: Setup = field(default_factory=Setup)
    history: int | None = None  # The hash of its latest prompt and reply,
    prompt: int | None = None  # and of that prompt alone.
    reply: Turn | None = None
    early: dict[str, deque[Turn]] = field(default_factory=dict)  # Results that no prompt has repeated yet.

    def warn(self, text: str) -> None:
        if not any(warning.endswith(text) for warning in self.transcript.warnings[-5:]):
            self.transcript.warnings.append(f"turn {len(self.transcript.entries)}: {text}")


def stitch(steps: Iterable[Step]) -> list[Transcript]:
    """The conversations in some traces, each before its subagents."""
    stitcher = _Stitcher()
    for step in arrange(steps):
        if isinstance(step.work, ModelCall):
            stitcher.add_call(step, step.work)
        elif step.work:
            stitcher.add_run(step, step.work)
    transcripts = [thread.transcript for thread in stitcher.threads if thread.transcript.entries]
    for transcript in transcripts:
        name_results(transcript.entries)
    return transcripts


class _Stitcher:
    def __init__(self) -> None:
        self.threads: list[_Thread] = []
        self._latest: dict[Any, _Thread] = {}  # By place.
        self._found: dict[Any, _Thread] = {}  # By a place and something that a later call there may repeat.
        # By a place and a history: the threads that have had it, each with its latest reply at the time.
        self._reached: dict[Any, list[tuple[_Thread, Turn | None]]] = defaultdict(list)
        self._waiting: dict[Any, deque[tuple[_Thread, Turn, ToolCall]]] = defaultdict(deque)
        self._answered: set[int] = set()
        # By tool run: its call's id, and its result's index.
        self._callers: dict[str, tuple[_Thread, str, int]] = {}

    def add_call(self, step: Step, call: ModelCall) -> None:
        marks = [mark_of(turn) for turn in call.prompt]
        hashes = list(accumulate(marks, _extend, initial=0))
        thread, known = self._continued(step, call, marks, hashes) or (self._open(step), 0)
        self._latest[step.place], thread.trace = thread, step.trace
        entries = thread.transcript.entries
        if call.is_cut:
            thread.warn(_CUT)
            call.setup = thread.setup if entries else call.setup
        if call.setup != thread.setup and call.setup != Setup():
            thread.transcript.setups[len(entries)] = call.setup
        for turn in call.prompt[known:]:
            if not _completes_early_result(thread, turn):
                entries.append(turn)
        if call.setup != Setup():
            thread.setup = call.setup
        if call.error:
            thread.warn(f"a model call failed: {call.error}")
        elif not call.prompt and not any(text_of(turn) or "toolCalls" in turn for turn in call.reply):
            thread.warn(_NO_TEXT)
        entries += call.reply
        thread.early = {}
        self._remember(step, thread, call, hashes[-1])

    def _remember(self, step: Step, thread: _Thread, call: ModelCall, prompt: int) -> None:
        if call.prompt:
            thread.history = thread.prompt = prompt
        for turn in call.reply:
            thread.history, thread.reply = _extend(thread.history or 0, mark_of(turn)), turn
            self._found[step.place, mark_of(turn)] = thread
            for made in turn.get("toolCalls", ()):
                for key in (
                    (step.place, made["id"], made["name"]),
                    (step.place, "", made["name"]),
                    made["id"],
                ):
                    self._waiting[key].append((thread, turn, made))
        self._found[step.place, thread.prompt] = thread
        for place in {step.place, _anywhere(step)}:
            self._reached[place, thread.history].append((thread, thread.reply))

    def _continued(
        self, step: Step, call: ModelCall, marks: list[int], hashes: list[int]
    ) -> tuple[_Thread, int] | None:
        """The thread that a call goes on with, and how many turns of its prompt that thread has."""
        for place in (step.place, _anywhere(step)):
            for known in range(len(marks), 0, -1):
                # Conversations may be alike so far, and then any that has not moved on will do.
                for thread, _ in reversed(self._reached.get((place, hashes[known]), ())):
                    if thread.history == hashes[known]:
                        return thread, known
                    if call.is_cut:
                        return thread, len(marks)
        if found := self._rewritten(step, call, marks, hashes):
            found[0].warn(_CUT if call.is_cut else _REWRITTEN)
            return found
        latest, roles = self._latest.get(step.place), [turn.get("role") for turn in call.prompt]
        if latest is None or "assistant" in roles:
            return None
        # The provider kept the history, or the trace left it out.
        is_next_message = (
            step.conversation and step.trace != latest.trace and call.setup.system == latest.setup.system
        )
        return (
            (latest, 0)
            if not roles or roles[0] == "tool" or latest.prompt is None or is_next_message
            else None
        )

    def _rewritten(
        self, step: Step, call: ModelCall, marks: list[int], hashes: list[int]
    ) -> tuple[_Thread, int] | None:
        """Frameworks trim old turns, and retell a reply's calls as plain text."""
        for index in reversed(range(len(marks))):
            if call.prompt[index].get("role") != "assistant":
                continue
            passed = self._reached.get((step.place, hashes[index + 1]), ())
            if passed and all(thread.reply is not reply for thread, reply in passed):
                return None  # It goes back to an earlier reply, however like the latest that is.
            thread = self._found.get((step.place, marks[index]))
            if (
                thread
                and thread.reply
                and mark_of(thread.reply) == marks[index]
                and ("toolCalls" in thread.reply or call.is_cut or thread.setup.system == call.setup.system)
            ):
                return thread, index + 1
            thread = self._found.get((step.place, hashes[index]))
            if (
                thread
                and thread.reply
                and thread.prompt == hashes[index]
                and thread.setup.system == call.setup.system
            ):
                keep(thread.reply, "sentBackAs", text_of(call.prompt[index]))
                return thread, index + 1
        return None

    def add_run(self, step: Step, run: ToolRun) -> None:
        thread, call = self._caller(step, run.call) or self._unrecorded_call(step, run.call)
        entries = thread.transcript.entries
        run.result["id"], run.result["name"] = call["id"], call["name"]
        self._callers[f"{step.trace}/{step.id}"] = thread, call["id"], len(entries)
        thread.early.setdefault(call["id"], deque()).append(run.result)
        entries.append(run.result)

    def _caller(self, step: Step, ran: ToolCall) -> tuple[_Thread, ToolCall] | None:
        keys: list[Any] = [(step.place, ran["id"], ran["name"]), (step.place, "", ran["name"])]
        if ran["id"] and not step.parent:  # With no span around them, each step is a trace of its own.
            keys.append(ran["id"])
        for key in keys:
            waiting = self._waiting[key]
            # Most spans of a tool have no call id, and parallel calls start in any order.
            alike = (entry for entry in waiting if entry[2]["arguments"] == ran["arguments"])
            for thread, turn, call in (*alike, *waiting):
                if thread.reply is turn and id(call) not in self._answered:
                    self._answered.add(id(call))
                    return thread, call
            waiting.clear()
        return None

    def _unrecorded_call(self, step: Step, call: ToolCall) -> tuple[_Thread, ToolCall]:
        thread = self._latest[step.place] = self._latest.get(step.place) or self._open(step)
        entries = thread.transcript.entries
        call["id"] = call["id"] or step.id
        if not entries or entries[-1].get("role") != "assistant" or text_of(entries[-1]):
            entries.append({"role": "assistant"})
        entries[-1].setdefault("toolCalls", []).append(call)
        return thread, call

    def _open(self, step: Step) -> _Thread:
        name = step.under or step.conversation or step.trace
        run = f"{step.trace}/{step.id}"
        transcript = Transcript(run if step.place in self._latest else name, program=step.program, run=run)
        transcript.raw = without({"traceId": step.trace, "conversationId": step.conversation, **step.facts})
        if step.under in self._callers:
            parent, transcript.parent_call, index = self._callers[step.under]
            transcript.parent = parent.transcript.key
            parent.transcript.subagents.setdefault(index, transcript.key)
        self.threads.append(_Thread(transcript, step.trace))
        return self.threads[-1]


def _extend(history: int, mark: int) -> int:
    return hash((history, mark))


def _anywhere(step: Step) -> Any:
    """Without a conversation id, a history may go on in any other trace of its program."""
    return step.place if step.conversation or step.under else step.program


def _completes_early_result(thread: _Thread, turn: Any) -> bool:
    """A tool's span has the result's times and outcome, and the next prompt has what the model saw of it."""
    if turn.get("role") != "tool":
        return False
    results = thread.early.get(turn["id"]) if turn["id"] else next(filter(None, thread.early.values()), None)
    if not results:
        return False
    result: Any = results.popleft()
    for key in _SAID_KEYS:
        result.pop(key, None)
    result |= {key: value for key, value in turn.items() if key in (*_SAID_KEYS, "isError")}
    return True
