"""Every call gets one result, straight after it, and no result goes without its call."""

from agents.formats.wire.draft import Draft, Message, quoted
from agents.harness.conversation import stray_result, unknown_result
from agents.harness.turns import ToolCall, Turn


def pair_calls(draft: Draft) -> None:
    paired: list[Message] = []
    waiting: list[ToolCall] = []
    held: list[Message] = []  # They came while calls were waiting, and must follow the results.
    caller = None

    def close_batch() -> None:
        for call in waiting:
            fault = f"The call {quoted(call['id'])} to {quoted(call['name'])} has no result."
            draft.report(
                "missing-result", f"{fault} It gets an error that says its outcome is unknown.", caller
            )
            paired.append((None, unknown_result(call)))
        paired.extend(held)
        waiting.clear()
        held.clear()

    for message in draft.messages:
        index, turn = message
        role = turn["role"]
        if "added" in turn:
            rule = "missing-result" if role == "tool" else "stray-result"
            draft.report(rule, turn["added"], index)
        if role == "assistant":
            if waiting:
                close_batch()
            paired.append(message)
            waiting += turn.get("toolCalls", ())
            caller = index
        elif role == "tool" and _take_call(waiting, turn):
            paired.append(message)
            if held:
                fault = "Another message stands between this result and its call."
                draft.report("late-result", f"{fault} The result is moved up.", index)
                if not waiting:
                    close_batch()
        else:
            (held if waiting else paired).append(_as_text(draft, message) if role == "tool" else message)
    close_batch()
    draft.messages = paired


def _take_call(waiting: list[ToolCall], result: Turn) -> bool:
    for position, call in enumerate(waiting):
        if call["id"] == result.get("id", ""):
            del waiting[position]
            return True
    return False


def _as_text(draft: Draft, message: Message) -> Message:
    index, result = message
    fault = f"The result {quoted(result.get('id', ''))} answers no call."
    draft.report("stray-result", f"{fault} It becomes the user's text.", index)
    return index, stray_result(result)
