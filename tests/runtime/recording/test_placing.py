import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.analysis.recording.marks import Marks
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.harness.conversation import Conversation
from agents.harness.turns import text_of
from agents.models.proxy import ResponseId, Track
from agents.runtime.exporting import documents
from agents.runtime.recording import attempts, placing, recorder, replay, replies
from agents.store import erasure, forks, notes, proxy_keys, sent, sessions
from agents.store.history import history_of, visible
from tests.support.programs import said, user

LONG = "A reply that is long enough to belong to one conversation only."


class Run:
    def __init__(self, agent):
        self.agent, self.key = agent, proxy_keys.create(agent)[1]

    def call(self, messages, name=None, format_="openai-chat", **more):
        key = "input" if format_ == "openai-responses" else "messages"
        body = json.dumps({"model": "m", key: [as_message(m) for m in messages], **more}).encode()
        return recorder.ModelCall(self.key, CODECS[format_], lambda: body, len(body), name)

    def answer(self, call, reply="ok"):
        answer = reply
        if not isinstance(reply, replies.Answer):
            answer = replies.written(
                call.codec, {"role": "assistant", "content": reply, "tokens": {"input": 1}}, {}, Setup()
            )
        recorder.record(call, answer, call.started, None, None)
        return json.loads(answer.body or "{}").get("id")

    def ask(self, messages, reply="ok", **more):
        return self.answer(self.call(messages, **more), reply)

    @property
    def sessions(self):
        return list(self.agent.sessions.order_by("pk"))

    @property
    def histories(self):
        return [[text_of(e) if "role" in e else "#" for e in history_of(s).entries()] for s in self.sessions]

    def prompt(self):
        """What Venue would show as the prompt of the one session."""
        (session,) = self.sessions
        return [text_of(turn) for turn in Conversation().add(visible(session).entries()).messages]


def as_message(message):
    return (
        message if isinstance(message, dict) else said(message) if message in ("ok", LONG) else user(message)
    )


@pytest.fixture
def run(agent):
    return Run(agent)


def test_interleaved_conversations_stay_apart(run):
    for messages in (["a"], ["b"], ["a", "ok", "a2"], ["b", "ok", "b2"], ["x", "ok", "y"]):
        run.ask(messages)
    assert run.histories == [["a", "ok", "a2", "ok"], ["b", "ok", "b2", "ok"], ["x", "ok", "y", "ok"]]


def test_a_request_that_diverges_becomes_a_branch_that_stores_only_what_is_new(run):
    for messages in (["a"], ["a", "ok", "b"], ["a", "ok", "c"], ["a", "ok", "b", "ok", "d"]):
        run.ask(messages)
    trunk, branch = run.sessions
    assert run.histories == [["a", "ok", "b", "ok", "d", "ok"], ["a", "ok", "c", "ok"]]
    assert (branch.parent, branch.relation, branch.parent_index, branch.written) == (trunk, "branch", 2, 2)


def test_the_same_request_again_is_a_branch_only_if_its_reply_differs(run):
    run.ask(["a"])
    run.ask(["a"])
    run.ask(["a"], "other")
    assert run.histories == [["a", "ok"], ["a", "other"]]
    assert (attempts.at(run.sessions[0], 0, 9)[1]["count"], run.sessions[0].tokens["input"]) == (1, 2)


def test_another_run_starts_its_own_session_but_may_resume_a_saved_one(run):
    run.ask(["a"], LONG)
    Run(run.agent).ask(["a"])
    Run(run.agent).ask(["a", LONG, "b"])
    assert run.histories == [["a", LONG, "b", "ok"], ["a", "ok"]]
    assert run.sessions[1].parent is None


def test_calls_in_flight_together_each_get_their_own_reply_and_system_prompt(run):
    calls = [run.call([{"role": "system", "content": system}, "a"]) for system in ("Judge", "Jury", "Jury")]
    for call in calls:
        recorder.show(call)
    for call, reply in zip(calls[::-1], "321", strict=True):
        run.answer(call, reply)
    assert run.histories == [["a", "1"], ["a", "3"], ["a", "2"]]
    assert [notes.get(session, "system") for session in run.sessions] == ["Judge", "Jury", "Jury"]


def test_a_changing_system_prompt_and_moving_cache_marks_continue_the_session(run):
    def marked(text):
        return user([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}])

    run.ask([marked("a")], format_="anthropic", system="One")
    run.ask(["a", "ok", marked("b")], format_="anthropic", system="Two")
    run.ask(["a", "ok", "b", "ok", marked("c")], format_="anthropic")
    (session,) = run.sessions
    assert [notes.get(session, "system", at) for at in (0, 1, 3, 5)] == ["One", "One", "Two", ""]


def test_a_long_system_prompt_that_changes_on_each_call_is_not_stored_each_time(run):
    rules = " ".join(f"Règle {n}." for n in range(500))
    prompts = [f"At {n} é. {rules} Call {n}." for n in range(8)] + [rules[::-1], "Short"]
    for number, system in enumerate(prompts):
        run.ask([{"role": "system", "content": system}, *["a", "ok"] * number, "a"])
    (session,) = run.sessions
    assert sum(len(str(note.value)) for note in session.notes.all()) < 3.5 * len(rules)
    assert [notes.get(session, "system", 2 * n + 1) for n in range(10)] == prompts
    facts = documents.about(forks.fork(session, forks.Changes(20, {0: None})), None)[1]
    assert [setup["system"] for setup in (facts, *facts["setups"])] == prompts


def grown(run, *questions):
    history = []
    for question in questions:
        run.ask([*history, question])
        history += [question, "ok"]


@pytest.mark.parametrize(
    "rewritten",
    [
        ["c", "ok", "d"],
        ["a", "c", "ok", "d"],
        ["Summary: a, b", "c", "ok", "d"],
        ["a", "In short", "c", "ok", "d"],
    ],
)
def test_a_trimmed_or_compacted_history_continues_with_the_prompt_as_sent(run, rewritten):
    grown(run, "a", "b", "c")
    run.ask(rewritten)
    run.ask([*rewritten, "ok", "e"])
    assert run.prompt() == [*rewritten, "ok", "e", "ok"]
    assert run.histories[0][:6] == ["a", "ok", "b", "ok", "c", "ok"]
    assert run.histories[0].count("c") == 1


def test_a_summary_that_replaces_everything_continues_the_conversation_that_asked_for_it(run):
    grown(run, "a")
    run.ask(["a", "ok", "Summarise this."], f"<summary>\n{LONG}\n</summary>")
    run.ask([f"Here is a summary: {LONG} Go on."])
    assert run.prompt() == [f"Here is a summary: {LONG} Go on.", "ok"]


def test_trimming_after_a_request_was_too_long_continues_the_session(run):
    grown(run, "a", "b")
    run.ask(["a", "ok", "b", "ok", "c"], replies.refusal(CODECS["openai-chat"], 400, "too long"))
    run.ask(["b", "ok", "c"])
    assert run.histories == [["a", "ok", "b", "ok", "c", "#", "ok"]]
    (failed,) = attempts.at(run.sessions[0], 0, 9)[5]["latest"]
    assert b'"a"' in sent.request_by_id(run.sessions[0], failed["sent"]).body


@pytest.mark.parametrize("first", [["a", "Remember the rules."], ["Context: cats. a"]])
def test_text_added_to_the_newest_request_alone_continues_the_session(run, first):
    run.ask(first, LONG)
    run.ask(["a", LONG, "b"])
    assert run.histories == [[*first, LONG, "b", "ok"]]
    assert notes.get(run.sessions[0], placing.ALTERED)


@pytest.mark.parametrize(("sent_back", "count"), [('{"a": 1}', 1), ('{"a": 2}', 3)])
def test_a_reply_that_is_sent_back_tidied_continues_the_session_and_another_does_not(run, sent_back, count):
    for size in range(3):
        run.ask([*["go", said(sent_back)] * size, "go"], '<think>Hm.</think> {"a":1}')
    assert (len(run.sessions), run.sessions[-1].size) == (count, 6)
    assert bool(notes.get(run.sessions[-1], placing.ALTERED)) == (count == 1)


def test_another_agent_that_is_shown_the_last_reply_has_a_session_of_its_own(run):
    run.ask(["a"], LONG)
    run.ask([{"role": "system", "content": "Judge"}, "Answer in verse.", LONG, "Was that right?"])
    run.ask(["a", LONG, "b"])
    assert run.histories == [["a", LONG, "b", "ok"], ["Answer in verse.", LONG, "Was that right?", "ok"]]


def test_shortened_results_continue_the_session_which_keeps_them_whole(run):
    call = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]}
    run.ask(["a", call, {"role": "tool", "tool_call_id": "c", "content": "long"}], LONG)
    run.ask(["a", call, {"role": "tool", "tool_call_id": "c", "content": "[cleared]"}, LONG, "b"])
    assert run.histories == [["a", "", "long", LONG, "b", "ok"]]


def test_conversations_that_only_make_the_same_numbered_call_stay_apart(run):
    call = {"role": "assistant", "tool_calls": [{"id": "call_0", "function": {"name": "ls"}}]}
    for name in "ab":
        run.ask(
            [name, call, {"role": "tool", "tool_call_id": "call_0", "content": name}],
            replies.Answer(fault="down"),
        )
    assert len(run.sessions) == 2


def test_replies_that_are_sent_back_by_reference_continue_the_session(run):
    reference = {"type": "item_reference", "id": "msg_1"}
    for items in (["a"], ["a", reference, "b"], ["a", reference, "b", reference, "c"]):
        run.ask(items, format_="openai-responses")
    assert run.histories == [["a", "ok", "b", "ok", "c", "ok"]]


def test_an_edit_further_back_is_a_branch(run):
    grown(run, "a", "b", "c")
    run.ask(["a", "ok", "B", "ok", "c", "ok", "d"])
    assert [session.relation for session in run.sessions] == [None, "branch"]


def test_an_interrupted_reply_that_the_program_keeps_stays_in_the_session(run):
    half = b'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n'
    recorder.record(run.call(["a"]), replies.Answer(200, [], half, "The client hung up"), 0, None, None)
    run.ask(["a", said("Half"), "Stop."])
    assert run.histories == [["a", "Half", "Stop.", "ok"]]


def test_a_header_keeps_requests_in_the_session_that_it_names(run):
    for name, messages in (("one", ["a"]), ("two", ["a"]), ("one", ["a", "ok", "b"]), ("two", ["unrelated"])):
        run.ask(messages, name=name)
    assert run.histories == [["a", "ok", "b", "ok"], ["a", "ok", "#", "unrelated", "ok"]]
    assert [session.title for session in run.sessions] == ["one", "two"]


def test_previous_response_ids_continue_and_branch_and_go_with_their_session(run):
    first = run.ask(["a"], format_="openai-responses")
    run.ask(["b"], format_="openai-responses", previous_response_id=first)
    run.ask(["c"], format_="openai-responses", previous_response_id=first)
    for question in "de":
        run.ask([question], format_="openai-responses", conversation="conv_1")
    assert run.histories == [["a", "ok", "b", "ok"], ["a", "ok", "c", "ok"], ["d", "ok", "e", "ok"]]
    for session in run.sessions:
        erasure.delete_session(session)
    assert not ResponseId.objects.exists()
    assert not Track.objects.exists()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(st.integers(0, 10**6))
def test_whatever_a_client_does_each_call_is_some_tracks_start_and_its_entries_agree(agent, seed):
    chance, run, histories = random.Random(seed), Run(agent), [[]]
    for number in range(12):
        history = list(chance.choice(histories))
        cut = chance.randrange(0, len(history) + 1, 2)
        history = chance.choice(
            [history, history, history[:cut], history[cut:], ["In short", *history[cut:]]]
        )
        history += [chance.choice(["go", f"{seed}.{number}"])]
        call, reply = run.call(history), chance.choice(["ok", LONG])
        if chance.random() < 0.3:
            run.answer(call, replies.Answer(fault="down"))
        if chance.random() < 0.3:
            recorder.show(call)
        run.answer(call, reply)
        histories.append([*history, reply])
        wanted = call.reading.marks + Marks.of([said(reply)])
        tracks = [t for t in run.key.tracks.all() if bytes(t.marks).startswith(wanted.packed)]
        assert tracks
        for track in tracks:
            assert sum(end - first for first, end in track.spans) == len(Marks(bytes(track.marks)))
            if not notes.get(track.session, placing.ALTERED) and not track.session.parent:
                assert Marks.of(t for t in visible(track.session).entries() if "role" in t).startswith(wanted)


def test_a_replay_also_answers_an_imported_sessions_subagents(agent):
    main = sessions.create(agent)
    helper = sessions.create(agent, parent=main, relation="subagent")
    deeper = sessions.create(agent, parent=helper, relation="subagent")
    sessions.create(agent, parent=main, relation="fork")
    assert replay.companions(main) == [main.pk, helper.pk, deeper.pk]
