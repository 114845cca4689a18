"""Whatever is done to sessions, in any order, they hold what plain lists would. VENUE_SOAK=1 goes further."""

import os
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.live.stage import ECHO, GOALTREE
from tests.support.server import Refusal

RUNS, STEPS = (120, 40) if os.environ.get("VENUE_SOAK") else (4, 20)

choices = st.integers(0, 99)


def pick(options, choice):
    return options[-1 - choice % len(options)]


def plain(turn):
    """Every turn here has words or ids of its own."""
    calls = " ".join(call["id"] for call in turn.get("toolCalls", ()))
    return ("calls", calls) if calls else (turn["role"], turn.get("id") or turn["content"])


@dataclass(frozen=True)
class Record:
    summary: str
    kept: tuple


@dataclass
class Session:
    ref: dict
    entries: list
    reopenable: list = field(default_factory=list)  # How to read something of it, and what that first gave.

    @property
    def turns(self):
        return [entry for entry in self.entries if not isinstance(entry, Record)]

    @property
    def record(self):
        return next((entry for entry in reversed(self.entries) if isinstance(entry, Record)), None)

    @property
    def visible(self):
        if self.record is None:
            return self.entries[:]
        return [*self.record.kept, *self.entries[self.entries.index(self.record) + 1 :]]

    @property
    def prompt(self):
        folded = len(self.turns) - len(self.visible)
        summary = self.record and ("assistant", f"[Compacted: {folded} turns] {self.record.summary}")
        return [summary, *self.visible] if summary else self.visible

    def is_result(self, index):
        return self.entries[index : index + 1] in ([turn] for turn in self.turns if turn[0] == "tool")


class Sessions(RuleBasedStateMachine):
    def __init__(self, venue, models, steps):
        super().__init__()
        self.venue, self.models, self.steps = venue, models, steps
        self.sessions, self.numbers = [], count()
        self.sent = {}  # By reply: the session that it was made in, and the request that the model got.

    @initialize(harness=st.sampled_from([{}, {"operation": GOALTREE}]))
    def start(self, harness):
        self.bob = self.models.cast(self.venue, tools=[ECHO], **harness)
        self.import_([0, 2])

    def words(self):
        return f"{self.bob.name}-{next(self.numbers)}"

    def replies(self, calls):
        """What the model says to one question, and the turns that this makes."""
        ids, answer = [self.words() for _ in range(calls)], self.words()
        asks = {"toolCalls": [{"id": each, "name": "test_echo", "arguments": {"id": each}} for each in ids]}
        batch = [("calls", " ".join(ids)), *(("tool", each) for each in ids)]
        return (
            ([asks, answer], [*batch, ("assistant", answer)]) if ids else ([answer], [("assistant", answer)])
        )

    def as_job(self, session, op, **given):
        job = self.venue.invoke(op, **session.ref, **given)
        assert job["status"] == "COMPLETE", job
        session.reopenable.append((partial(self.bob.job, job["id"]), job))
        return job["output"]

    @precondition(lambda self: len(self.sessions) < 2)
    @rule(exchanges=st.lists(st.integers(0, 2), min_size=1, max_size=3))
    def import_(self, exchanges):
        turns = [turn for calls in exchanges for turn in (("user", self.words()), *self.replies(calls)[1])]
        self.sessions.append(Session(self.venue.load([*map(chat_message, turns)], self.bob.name), turns))
        self.check(self.sessions[-1])

    @rule(which=choices, calls=st.integers(0, 2))
    def chat(self, which, calls):
        session, question, (script, turns) = pick(self.sessions, which), self.words(), self.replies(calls)
        self.models.scripts[self.bob.name], self.models.requests[:] = script, []
        self.as_job(session, "agent/chat", message=question)
        session.entries += [("user", question), *turns]
        for reply, request in zip((t for t in turns if t[0] != "tool"), self.bob.requests, strict=True):
            self.sent[reply] = (session, request.data.decode())
        newest = self.bob.run("timeline", sessionId=session.ref["sessionId"], limit=1)
        assert newest["entries"][0]["result"] == turns[-1][1]
        read = partial(self.bob.run, "timeline", sessionId=session.ref["sessionId"], limit=1)
        session.reopenable.append((lambda: read(offset=newest["offset"])["entries"], newest["entries"]))
        self.check(session)

    @rule(which=choices, op=st.sampled_from(["step", "query"]))
    def step_or_query(self, which, op):
        session, question, (script, turns) = pick(self.sessions, which), self.words(), self.replies(1)
        before = self.bob.run("info"), self.bob.run("sessions"), self.venue.export(session.ref)
        if op == "step":
            stepped = self.as_job(session, "agent/step", message=question, assistant=script[0])
            assert said(stepped["next"]) == [*session.prompt, ("user", question), *turns[:2]]
        else:
            self.models.scripts[self.bob.name] = script
            assert self.as_job(session, "agent/query", message=question) == turns[-1][1]
        assert (self.bob.run("info"), self.bob.run("sessions"), self.venue.export(session.ref)) == before
        self.check(session)

    @rule(which=choices, cut=choices, change=st.sampled_from([None, "drop", "replace"]), place=choices)
    def fork(self, which, cut, change, place):
        source = pick(self.sessions, which)
        at = pick(range(len(source.entries) + 1), cut)
        if source.is_result(at):
            with pytest.raises(Refusal, match="nearest valid points"):
                self.venue.run("session/fork", **source.ref, at=at)
            return
        entries, edits = source.entries[:at], []
        loose = [each for each in entries if isinstance(each, Record) or each[0] in ("user", "assistant")]
        if change and loose:
            old, words = pick(loose, place), self.words()
            is_record = isinstance(old, Record)
            new = [] if change == "drop" else [Record(words, old.kept) if is_record else (old[0], words)]
            turn = {"summary": words} if is_record else {"role": old[0], "content": words}
            edits, entries = (
                [{"index": entries.index(old), "turn": turn if new else None}],
                swap(entries, old, new),
            )
        self.sessions.append(
            Session(self.venue.run("session/fork", **source.ref, at=at, edits=edits), entries)
        )
        self.check(source, self.sessions[-1])

    @rule(which=choices, keep=st.integers(0, 5))
    def compact(self, which, keep):
        session, summary = pick(self.sessions, which), self.words()
        visible = session.visible
        cut = max(len(visible) - keep, 0)
        while cut < len(visible) and visible[cut][0] == "tool":
            cut -= 1
        op, more = ("session/compact", {"keep": keep}) if keep else ("agent/compact-session", {})
        done = self.as_job(session, op, summary=summary, **more)
        assert (done["compacted"], done["archivedTurns"], done["turnCount"]) == (
            cut > 0,
            cut,
            len(session.turns),
        )
        if cut:
            session.entries.append(Record(summary, tuple(visible[cut:])))
        self.check(session)

    @precondition(lambda self: any(session.record for session in self.sessions))
    @rule(which=choices)
    def undo(self, which):
        session = pick([session for session in self.sessions if session.record], which)
        before = len(session.visible)
        session.entries.remove(session.record)
        assert self.as_job(session, "session/uncompact")["restoredTurns"] == len(session.visible) - before
        self.check(session)

    @precondition(lambda self: len(self.sessions) > 1)
    @rule(which=choices)
    def delete(self, which):
        session = self.sessions.pop(which % len(self.sessions))
        self.venue.run("agent/delete-session", **session.ref)
        assert self.venue.run("agent/history", **session.ref) == {"found": False}
        self.check(*self.sessions)

    def check(self, *sessions):
        next(self.steps)
        for session in sessions:
            stored = self.venue.run("agent/history", **session.ref, start=0, limit=100)
            assert [*unpack(stored["entries"])] == session.entries[:100]
            assert said(self.venue.run("agent/context", **session.ref, message="?"))[:-1] == session.prompt

    def teardown(self):
        self.check(*self.sessions)
        for session in self.sessions:
            for read, first in session.reopenable:
                assert read() == first
            for reply in self.sent.keys() & session.entries:
                self.check_request(session, session.entries.index(reply), *self.sent[reply])

    def check_request(self, session, index, origin, body):
        """A fork shares its source's requests, and may lose them when that is deleted."""
        try:
            assert self.venue.run("session/request", **session.ref, index=index)["body"] == body
        except Refusal:
            assert origin not in self.sessions


def chat_message(turn):
    kind, words = turn
    if kind == "calls":
        function = {"name": "test_echo", "arguments": "{}"}
        made = [{"id": each, "type": "function", "function": function} for each in words.split()]
        return {"role": "assistant", "tool_calls": made}
    return {"role": kind, "content": words} | ({"tool_call_id": words} if kind == "tool" else {})


def said(report):
    return [plain(message) for message in report["messages"] if message["role"] != "system"]


def unpack(entries):
    turns = 0
    for entry in entries:
        if "summary" in entry:
            assert entry["turns"] == turns
            yield Record(entry["summary"], tuple(plain(entries[index]) for index in entry.get("kept", ())))
        else:
            turns += 1
            yield plain(entry)


def swap(entries, old, new):
    """Records keep the new turn wherever they kept the old."""
    swapped = [each for entry in entries for each in (new if entry == old else [entry])]
    return [Record(e.summary, tuple(swap(e.kept, old, new))) if isinstance(e, Record) else e for e in swapped]


def test_no_turn_is_lost_doubled_or_moved_and_what_was_read_once_reads_the_same_later(live, models):
    steps = count()
    options = settings(
        max_examples=RUNS,
        stateful_step_count=STEPS,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: Sessions(live, models, steps), settings=options)
    print(next(steps), "steps checked")
