"""Forking a session: cut it, change or drop turns in the middle, and add new ones."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.lint import SIGNATURE_WARNING, leave_out_thinking
from agents.errors import Refused
from agents.harness.turns import ToolDefinition, Turn, is_failure, result_of
from agents.harness.validation import checked_turn
from agents.models import Session
from agents.ops.shapes import SessionInput
from agents.runtime.authority import WRITE
from agents.runtime.call import Call
from agents.runtime.registry import Input, operation
from agents.store import batches, forks, notes, sessions
from agents.store.history import history_of


class Edit(Input):
    index: int
    turn: Any = Field(
        description="The turn to put there, or null to leave it out. For a compaction record:"
        " {summary, kept?}, where `kept` lists earlier turns that stay in the prompt."
    )


class ForkInput(SessionInput):
    at: int | None = Field(None, description="Keep only what came before this index. Default: all of it.")
    edits: Annotated[list[Edit], Field(max_length=1000)] | None = None
    append: list[Any] | None = Field(None, description="Turns to add at the end, such as a step's `turns`.")
    title: str | None = None
    system: str | None = Field(None, description="A recorded session's system prompt from `at` onward.")
    tools: list[ToolDefinition] | None = Field(None, description="Its tool definitions from `at` onward.")
    leave_out_thinking: bool = Field(False, description="Drop signed thinking that the edits would void.")


class Forked(TypedDict):
    agentId: str
    sessionId: str
    warnings: NotRequired[list[str]]


@operation("v/ops/session/fork", "Fork a session", WRITE)
def fork(call: Call, args: ForkInput) -> Forked:
    """Make a new session from this one, which stays as it is. Cut it at `at`, replace or leave out any
    turn or tool result with `edits`, and add turns with `append`. No tool runs.

    A cut between a call and its result is refused, with the nearest valid points, unless `append` begins
    with a result."""
    source = call.session
    added = [checked_turn(turn, f"append[{place}]") for place, turn in enumerate(args.append or ())]
    setup = {key: value for key in ("system", "tools") if (value := getattr(args, key)) is not None}
    if setup and not call.agent.settings.is_recorded:
        message = "belongs to a recorded session. A live agent's is in its config: use agent/update."
        raise Refused(f"{next(iter(setup))} {message}", field=next(iter(setup)))

    with sessions.locked(source):
        at = _cut(source, args.at, added)
        edits = _read_edits(source, at, args.edits or [])
        voided = voided_thinking(source, at, edits, since=0 if setup else min(edits, default=at))
        changes = forks.Changes(
            at, edits | voided if args.leave_out_thinking else edits, {at: added} if added else {}
        )
        made = forks.fork(source, changes, jsontext.printable((args.title or "").strip()))
        for key, value in setup.items():
            notes.put(made, key, value, made.size - len(added))
    forked: Forked = {"agentId": call.agent.name, "sessionId": made.sid}
    if voided and not args.leave_out_thinking:
        forked["warnings"] = [f"{SIGNATURE_WARNING} Fork with leaveOutThinking to do so."]
    return forked


def voided_thinking(
    source: Session, at: int, edits: dict[int, Turn | None], since: int
) -> dict[int, Turn | None]:
    """Edits that take out the signed thinking from the index `since` on."""
    history = history_of(source)
    signed = [
        since + found
        for found in history[since:at].where(
            kind__in=("assistant", "answer"), body__contains='"type":"thinking"'
        )
    ]
    turns = dict(zip(signed, history.pick(signed).entries(), strict=True)) | edits
    present = [(index, turn) for index, turn in turns.items() if turn]
    return {edit["index"]: edit["turn"] for edit in leave_out_thinking(present, since)}


def _cut(source: Session, at: int | None, added: list[Turn]) -> int:
    if at is None:
        return source.size
    if not 0 <= at <= source.size:
        raise Refused(f"at must be from 0 to {source.size}", field="at")
    answers_itself = bool(added) and added[0]["role"] == "tool"
    if not answers_itself and (batch := batches.around(history_of(source), at)):
        advice = f"The nearest valid points are {batch.start} and {batch.stop}."
        raise Refused(
            f"at {at} would part the calls of turn {batch.start} from their results. {advice}", field="at"
        )
    return at


def _read_edits(source: Session, at: int, given: list[Edit]) -> dict[int, Turn | None]:
    edits: dict[int, Turn | None] = {}
    for place, edit in enumerate(given):
        name = f"edits[{place}]"
        if not 0 <= edit.index < at:
            allowed = f"must be from 0 to {at - 1}" if at else "names a turn, but the fork keeps none"
            raise Refused(f"{name}.index {allowed}", field=f"{name}.index")
        if edit.index in edits:
            raise Refused(f"{name}.index repeats {edit.index}", field=f"{name}.index")
        if edit.turn is None:
            edits[edit.index] = None
        elif edit.index in source.records:
            edits[edit.index] = _new_summary(source, edit, f"{name}.turn.summary")
        else:
            edits[edit.index] = _new_turn(source, edit, f"{name}.turn")
    return edits


def _new_turn(source: Session, edit: Edit, name: str) -> Turn:
    turn = checked_turn(edit.turn, name)
    if turn["role"] != "tool" or turn == (old := history_of(source).entry(edit.index)):
        return turn
    if "content" in turn and "structuredContent" in turn:
        raise Refused(f"{name} must have content or structuredContent, not both", field=name)
    if old.get("role") == "tool":  # A new result answers the same call unless it names another.
        turn = {"role": "tool", "id": old.get("id", ""), "name": old.get("name", ""), **turn}
    return {**turn, "isError": turn.get("isError", True)} if is_failure(result_of(turn)) else turn


def _new_summary(source: Session, edit: Edit, name: str) -> Turn:
    summary = edit.turn.get("summary") if isinstance(edit.turn, dict) else None
    if not (isinstance(summary, str) and summary.strip()):
        raise Refused(f"{name} is required: index {edit.index} is a compaction record", field=name)
    record = history_of(source).entry(edit.index)
    # What the source program recorded describes the old summary.
    record.pop("unreadable", None)
    record.pop("silent", None)
    record.pop("raw", None)
    record["summary"] = summary
    if (kept := edit.turn.get("kept")) is not None:
        earlier = isinstance(kept, list) and all(type(i) is int and 0 <= i < edit.index for i in kept)
        if not earlier or set(kept) & set(source.records):
            field = name.removesuffix("summary") + "kept"
            raise Refused(f"{field} must list indexes of turns before {edit.index}", field=field)
        record["kept"] = sorted(set(kept))
    return record
