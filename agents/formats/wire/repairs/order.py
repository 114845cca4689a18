"""Which roles there are, and the order they come in."""

from collections.abc import Callable
from itertools import pairwise

from agents.formats.wire import anthropic, models
from agents.formats.wire.draft import Draft, Message, quoted, without
from agents.formats.wire.fields import kept
from agents.harness.turns import Turn, text_of

LEAD_IN = "(The conversation so far follows.)"
GO_ON = "(Continue.)"

_ROLES = frozenset(("system", "user", "assistant", "tool"))


def name_roles(draft: Draft) -> None:
    for position, (index, turn) in enumerate(draft.messages):
        role = turn.get("role")
        if role == "assistant" or (role in _ROLES and "toolCalls" not in turn):
            continue
        if role is None:
            draft.messages[position] = (index, {"role": "assistant", "content": text_of(turn)})
        elif role in _ROLES:
            message = "Only the assistant can make calls. These are left out."
            draft.change(position, without(turn, "toolCalls"), "role", message)
        else:
            message = f"There is no role {quoted(role)}. The message becomes the user's text."
            draft.change(position, {"role": "user", "content": f"[{role}] {text_of(turn)}"}, "role", message)


def _opening(messages: list[Message]) -> int:
    """How many system messages come first."""
    return next((at for at, (_, turn) in enumerate(messages) if turn["role"] != "system"), len(messages))


def lead_in(draft: Draft) -> None:
    start = _opening(draft.messages)
    if start < len(draft.messages) and draft.messages[start][1]["role"] == "assistant":
        message = "The conversation opens with the assistant. A short user message is added before it."
        draft.report("first-role", message, draft.messages[start][0])
        draft.messages.insert(start, (None, {"role": "user", "content": LEAD_IN}))


def answer_summary(draft: Draft) -> None:
    """Joined to a summary, a reply's thinking would not open its message, and Gemini's call would follow no
    user. The added message is also the one that ended the prompt when that reply was asked for."""
    for at, ((_, summary), (index, reply)) in enumerate(pairwise(draft.messages), 1):
        if summary["role"] == "assistant":  # Only the first can be a summary.
            if summary.get("source") == "compaction" and reply["role"] == "assistant":
                message = "A reply follows the summary. A short user message is added between them."
                draft.report("alternation", message, index)
                draft.messages.insert(at, (None, {"role": "user", "content": GO_ON}))
            return


def end_on_user(draft: Draft) -> None:
    """A final assistant message is a prefill, which newer models refuse and others carry on mid-sentence."""
    spoken = (message for message in reversed(draft.messages) if message[1]["role"] != "system")
    index, last = next(spoken, (None, None))
    if last is None or last["role"] == "assistant" or "type" in kept(last, anthropic.FORMAT):
        draft.report("last-role", "Nothing awaits a reply. A short user message is added at the end.", index)
        draft.messages.append((None, {"role": "user", "content": GO_ON}))


def place_system_messages(draft: Draft) -> None:
    """One system message, first, where the server may take no other.

    OpenAI's models take them anywhere. For other servers the harness's own notes move, and recorded
    messages, which some server did accept, move only where they are known to be refused.
    """
    for_anthropic = draft.format == anthropic.FORMAT
    if not for_anthropic and models.OPENAI.search(draft.model):
        return
    strict = bool(models.STRICT_TEMPLATE.search(draft.model))

    def must_move(turn: Turn) -> bool:
        return turn["role"] == "system" and (
            for_anthropic or strict or (_is_note(turn) and not _changes_every_call(turn))
        )

    start = _opening(draft.messages)
    opening, rest = draft.messages[:start], draft.messages[start:]
    # The closing note is gone from its place on the next call, which would void Claude's thinking, and
    # chat templates have no place for it after a tool result.
    if rest and _is_note(rest[-1][1]) and (strict or not _changes_every_call(rest[-1][1])):
        opening.append(rest.pop())
        draft.report("system-message", "This system message is joined to the opening one.", opening[-1][0])
    if len(opening) > 1 and any(must_move(turn) for _, turn in opening):
        text = "\n\n".join(text_of(turn) for _, turn in opening)
        opening = [(opening[0][0], {"role": "system", "content": text})]
    draft.messages = opening + _notes_as_user_text(draft, rest, must_move)


def _is_note(turn: Turn) -> bool:
    return turn["role"] == "system" and turn.get("source") == "harness"


def _changes_every_call(note: Turn) -> bool:
    """At the start of the prompt, such a note would cost the provider's whole cache each time."""
    return text_of(note).startswith("[Context budget]")


def _notes_as_user_text(
    draft: Draft, messages: list[Message], must_move: Callable[[Turn], bool]
) -> list[Message]:
    placed: list[Message] = []
    after_note = False
    for message in messages:
        index, turn = message
        is_note = turn["role"] == "system" and must_move(turn)
        if is_note:
            draft.report("system-message", "This later system message is sent as the user's text.", index)
            message = (index, {"role": "user", "content": f"<system>\n{text_of(turn)}\n</system>"})
        # Anthropic's neighbours become blocks of one message anyway, which keeps cache marks in place.
        joins = (is_note or after_note) and draft.format != anthropic.FORMAT
        if joins and placed[-1][1]["role"] == message[1]["role"] == "user":
            placed[-1] = _joined(placed[-1], message)
        else:
            placed.append(message)
        after_note = is_note
    return placed


def alternate(draft: Draft) -> None:
    if not models.STRICT_TEMPLATE.search(draft.model):
        return
    merged: list[Message] = []
    for index, turn in draft.messages:
        if merged and turn["role"] != "tool" and merged[-1][1]["role"] == turn["role"]:
            draft.report("alternation", "Roles must alternate. This message is joined to the last.", index)
            merged[-1] = _joined(merged[-1], (index, turn))
        else:
            merged.append((index, turn))
    draft.messages = merged


def _joined(first: Message, second: Message) -> Message:
    turn: Turn = without(second[1], "structuredContent")
    turn["content"] = "\n\n".join(filter(None, (text_of(first[1]), text_of(second[1]))))
    if parts := [*first[1].get("parts", ()), *second[1].get("parts", ())]:
        turn["parts"] = parts
    return second[0], turn
