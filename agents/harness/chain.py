"""What the control calls among an earlier step's turns decided, so that the next step goes on from it."""

from collections.abc import Sequence
from typing import Any

from agents.harness.config import AgentConfig
from agents.harness.controls import COMPACTED, TERMINALS
from agents.harness.conversation import Conversation
from agents.harness.turns import Turn, is_record


def with_compactions(config: AgentConfig, turns: Sequence[Turn]) -> list[Turn]:
    """With a record, which holds only its summary, after each batch whose `compact` call was accepted."""
    if "compact" not in config.controls:
        return [*turns]
    entries: list[Turn] = []
    arguments: dict[str, Any] = {}
    record = Turn()
    for turn in turns:
        if record and turn["role"] != "tool":
            entries.append(record)
            record = Turn()
        entries.append(turn)
        arguments |= {call["id"]: call["arguments"] for call in turn.get("toolCalls", ())}
        if _answers(turn, "compact", COMPACTED):
            match arguments.get(turn.get("id", "")):
                case {"summary": str(summary)}:
                    record = {"summary": summary}
    return [*entries, record] if record else entries


def continued(conversation: Conversation, entries: Sequence[Turn]) -> Conversation:
    """Adds what `with_compactions` gave. Each record counts the turns before it."""
    start = 0
    for position, entry in enumerate(entries):
        if is_record(entry):
            conversation = conversation.add(entries[start:position])
            conversation = conversation.add([{**entry, "turns": conversation.turns}])
            start = position + 1
    return conversation.add(entries[start:]) if entries[start:] else conversation


def resolves(turns: Sequence[Turn], task: Turn) -> bool:
    """Whether a terminal call was accepted after the task arrived."""
    after = turns[turns.index(task) :] if task in turns else ()
    return any(_answers(turn, name, status) for turn in after for name, (*_, status) in TERMINALS.items())


def _answers(turn: Turn, name: str, status: str) -> bool:
    return turn.get("name") == name and turn.get("structuredContent") == {"status": status}
