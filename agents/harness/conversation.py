"""Turns as a prompt holds them: attributed, with every call answered and compactions folded."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from agents import jsontext
from agents.harness.identity import Identity
from agents.harness.turns import ToolCall, Turn, arguments_object, is_record, text_of, tool_turn

OUTCOME_UNKNOWN = "Error: no result was recorded, so the outcome is unknown. The call may still be running."

_SHOWN_KEYS = ("role", "content", "structuredContent", "toolCalls", "id", "name", "isError")


def summary_text(record: Turn) -> str:
    summary = "(The summary is encrypted.)" if record.get("unreadable") else record["summary"]
    return f"[Compacted: {record['turns'] - len(record.get('kept', ()))} turns] {summary}"


def unknown_result(call: ToolCall) -> Turn:
    return tool_turn(call["id"], call["name"], OUTCOME_UNKNOWN)


def stray_result(result: Turn) -> Turn:
    return {"role": "user", "content": f"[A tool result that answers no call] {text_of(result)}"}


def shown(turn: Turn) -> Turn:
    """A message as the context report gives it."""
    whole = cast(dict[str, Any], turn)
    message = cast(Turn, {key: whole[key] for key in _SHOWN_KEYS if key in whole})
    if calls := turn.get("toolCalls"):
        message["toolCalls"] = [
            {"id": call["id"], "name": call["name"], "arguments": arguments_object(call)} for call in calls
        ]
    return message


def size_of(message: Turn) -> int:
    """What a shown message takes from the budget."""
    text = message.get("content")
    return jsontext.size(text) if text and isinstance(text, str) else len(jsontext.encode(message))


@dataclass
class Conversation:
    """Never changed once returned, and only ever extended, so one can be cached and shared.

    Adding turns costs only those turns, which keeps a step quick on a long session.
    """

    identity: Identity | None = None  # None for a recorded agent, whose prompt gains no attribution.
    messages: list[Turn] = field(default_factory=list)
    shown: list[Turn] = field(default_factory=list)
    size: int = 0
    turns: int = 0  # Plain turns so far, those beneath a compaction included.
    _speaker: str | None = None
    _open: list[ToolCall] = field(default_factory=list)
    _held: list[Turn] = field(default_factory=list)  # Arrived while calls were open; they follow the results.

    def add(self, entries: Iterable[Turn]) -> "Conversation":
        grown = self._copy()
        for entry in entries:
            if is_record(entry):
                grown = grown._folded(entry)
            else:
                grown._take(entry)
        return grown

    def with_notes(self, notes: Iterable[Turn]) -> "Conversation":
        """Add messages that are no turns of the session."""
        grown = self.closed()._copy()
        for note in notes:
            grown._emit(note)
        return grown

    @property
    def unanswered(self) -> list[ToolCall]:
        return [*self._open]

    def closed(self) -> "Conversation":
        """With an error result for each call that has none."""
        if not self._open:
            return self
        grown = self._copy()
        grown._close()
        return grown

    def _copy(self) -> "Conversation":
        return replace(
            self, messages=[*self.messages], shown=[*self.shown], _open=[*self._open], _held=[*self._held]
        )

    def _folded(self, record: Turn) -> "Conversation":
        # The turns that the record keeps visible are added again after it.
        folded = Conversation(self.identity, turns=record["turns"] - len(record.get("kept", ())))
        if record.get("silent"):
            return folded
        folded._emit({"role": "assistant", "content": summary_text(record), "source": "compaction"})
        return folded

    def _take(self, turn: Turn) -> None:
        self.turns += 1
        if turn["role"] == "assistant":
            self._close()
            self._emit(turn)
            self._open = [*turn.get("toolCalls", ())]
        elif turn["role"] == "tool" and self._answers(turn):
            self._emit(turn)
            if not self._open:
                self._close()
        elif self._open:
            self._held.append(turn)
        else:
            self._say(turn)

    def _answers(self, result: Turn) -> bool:
        for position, call in enumerate(self._open):
            if call["id"] == result.get("id"):
                del self._open[position]
                return True
        return False

    def _close(self) -> None:
        for call in self._open:
            self._emit({**unknown_result(call), "added": "This call has no recorded result."})
        for turn in self._held:
            self._say(turn)
        self._open, self._held = [], []

    def _say(self, turn: Turn) -> None:
        if turn["role"] == "tool":
            turn = {**stray_result(turn), "added": "This result has no call, so it is sent as text."}
        elif turn["role"] == "user":
            self._attribute(turn.get("caller"))
            if not isinstance(turn.get("content", ""), str):
                turn = {**turn, "content": text_of(turn)}
        self._emit(turn)

    def _attribute(self, caller: str | None) -> None:
        if self.identity and caller and caller != (self._speaker or self.identity.did):
            note = f"[From: {self.identity.relation(caller)} {caller}]"
            self._emit({"role": "system", "content": note, "source": "harness"})
            self._speaker = caller

    def _emit(self, message: Turn) -> None:
        self.messages.append(message)
        self.shown.append(shown(message))
        self.size += size_of(self.shown[-1])
