"""A frame: the conversation that one goal is worked on in, and the input that opens it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from agents import jsontext
from agents.harness.conversation import Conversation
from agents.harness.flavours import LLMAGENT, RECORDED, Flavour
from agents.harness.turns import Turn, is_record, text_of, tool_turn

_NO_INPUT: Turn = {
    "role": "user",
    "content": "[No input] Nothing new has arrived. Act if there is work to do.",
}
_DIGEST_BYTES = 300


@dataclass(frozen=True)
class Task:
    id: str
    input: Any
    schema: dict[str, Any] | None = None
    strict: bool = False


@dataclass(frozen=True)
class Frame:
    conversation: Conversation
    opening: int  # How many of its messages came before this cycle's tool loop.
    task: Task | None = None  # Only llmagent holds one; to goaltree a task is simply the goal.
    task_open: bool = False
    ancestry: str | None = None  # In a subgoal: what its parent is doing.

    def add(self, entries: Sequence[Turn]) -> "Frame":
        opening = 1 if any(map(is_record, entries)) else self.opening
        return replace(self, conversation=self.conversation.add(entries), opening=opening)

    def child(self, description: str) -> "Frame":
        before = self.conversation.messages
        goal = next((text_of(m) for m in reversed(before[: self.opening]) if m["role"] == "user"), "")
        recent = " | ".join(f"{m['role']}: {text_of(m)[:_DIGEST_BYTES]}" for m in before[-6:] if text_of(m))
        digest = recent.encode(errors="replace")[-_DIGEST_BYTES:].decode(errors="ignore")
        opened = Conversation(self.conversation.identity).add([{"role": "user", "content": description}])
        return Frame(opened, 1, ancestry=f"[Ancestor Context]\nGoal: {goal}\n{digest}")


def open_frame(
    flavour: Flavour,
    history: Conversation,
    inputs: Sequence[Turn] = (),
    task: Task | None = None,
    pending: Sequence[dict[str, Any]] = (),
    midway: bool = False,
) -> Frame:
    """The root frame of a cycle. `inputs` are its new user turns, the task's input last.

    `midway` says that the history may already end with this cycle's input, as it does at a past turn.
    """
    conversation = history.closed().add(inputs) if inputs else history.closed()
    # A live cycle stores the errors that close those calls, so a compaction will count them as turns.
    conversation = replace(conversation, turns=conversation.turns + len(history.unanswered))
    last = conversation.messages[-1] if conversation.messages else Turn()
    under_way = midway and (last.get("role") in ("user", "tool") or last.get("source") == "compaction")
    if pending and flavour is LLMAGENT:
        conversation = conversation.with_notes(job_results(pending))
    elif not (inputs or task or pending or flavour is RECORDED or under_way):
        conversation = conversation.with_notes([_NO_INPUT])
    held = task if flavour is LLMAGENT else None
    return Frame(conversation, len(conversation.messages), held, task_open=held is not None)


def job_results(pending: Sequence[dict[str, Any]]) -> list[Turn]:
    lines = []
    for job in pending:
        outcome = job.get("error") or job.get("output")
        detail = "" if outcome is None else f": {jsontext.as_text(outcome)}"
        lines.append(f"job {job.get('jobId')} {job.get('status')}{detail}")
    return [
        {"role": "user", "content": "Get job results."},
        {
            "role": "assistant",
            "toolCalls": [{"id": "job-results", "name": "get_job_results", "arguments": {}}],
        },
        tool_turn("job-results", "get_job_results", "\n".join(lines)),
    ]
