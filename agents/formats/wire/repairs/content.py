"""Text, media and arguments that a provider would refuse."""

from typing import cast

from agents import jsontext
from agents.formats.wire import anthropic, chat, models
from agents.formats.wire.blocks import Text, blocks_of
from agents.formats.wire.draft import Draft, Message, quoted, without
from agents.formats.wire.fields import kept
from agents.harness.turns import Part, ToolCall, Turn, arguments_object, text_of

_HALF_CHARACTER = "Text holds half of a character (a lone surrogate), which becomes U+FFFD."
_IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")


def mend_text(draft: Draft) -> None:
    whole = (draft.messages, draft.tools, draft.settings)
    if jsontext.well_formed(whole) is whole:
        return
    for position, (_, turn) in enumerate(draft.messages):
        if (mended := jsontext.well_formed(turn)) is not turn:
            draft.change(position, mended, "broken-text", _HALF_CHARACTER)
    setup = [draft.tools, draft.settings]
    if (mended := jsontext.well_formed(setup)) is not setup:
        draft.tools, draft.settings = mended
        draft.report("broken-text", _HALF_CHARACTER)


def quote_arguments(draft: Draft) -> None:
    for position, (index, turn) in enumerate(draft.messages):
        if "toolCalls" not in turn:
            continue
        for call in turn["toolCalls"]:
            if not isinstance(call["arguments"], dict):
                fault = f"The arguments of {quoted(call['name'])} are not a JSON object."
                calls: list[ToolCall] = [
                    {**call, "arguments": arguments_object(call)} for call in turn["toolCalls"]
                ]
                draft.messages[position] = (index, {**turn, "toolCalls": calls})
                draft.report("arguments", f"{fault} They are quoted in one.", index)
                break


def drop_unsendable_parts(draft: Draft) -> None:
    for position, (_, turn) in enumerate(draft.messages):
        if "parts" not in turn:
            continue
        parts = [part for part in turn["parts"] if _can_send(part, turn["role"], draft.format)]
        if lost := len(turn["parts"]) - len(parts):
            mended: Turn = {**turn, "parts": parts}
            if turn["role"] != "assistant":
                # The model should know that it was not shown everything.
                text = f"{text_of(turn)}\n[{lost} attached, but left out]".lstrip("\n")
                mended = without(mended, "structuredContent") | {"content": text}
            fault = "A part of this message has no form in this provider's format."
            draft.change(position, mended, "foreign-part", f"{fault} It is left out.")


def _can_send(part: Part, role: str, format_: str) -> bool:
    kind = part.get("type")
    if kind == "text" or (kind == "thinking" and role == "assistant"):
        return True
    if kind == "thinking" or role == "system":
        return False
    if "data" not in part and "url" not in part:
        return part.get("format") == format_ and isinstance(part.get("raw"), dict)
    if role == "assistant":
        return False
    if kind == "image":
        return "url" in part or part.get("mediaType") in _IMAGE_TYPES
    if "url" in part:
        return kind == "file" and format_ != chat.FORMAT
    return kind == "file" and (part.get("format") == format_ or part.get("mediaType") == "application/pdf")


def fill_blanks(draft: Draft) -> None:
    refuses_blanks = draft.format == anthropic.FORMAT or bool(models.GEMINI.search(draft.model))
    filled: list[Message] = []
    for message in draft.messages:
        index, turn = message
        text = turn.get("content")
        if type(text) is str and text and not text.isspace() and "raw" not in turn:
            filled.append(message)
        elif _is_empty(turn) and turn["role"] in ("assistant", "system"):
            draft.report("empty-content", "This message says nothing. It is left out.", index)
        elif refuses_blanks and (mended := _without_blanks(turn)) is not turn:
            draft.report("empty-content", "This message has blank text. It is removed or marked.", index)
            filled.append((index, mended))
        else:
            filled.append(message)
    draft.messages = filled


def _is_empty(turn: Turn) -> bool:
    if turn.get("toolCalls") or "structuredContent" in turn or text_of(turn).strip():
        return False
    if "audio" in kept(turn, chat.FORMAT):
        return False
    return all(part.get("type") == "thinking" for part in turn.get("parts", ()))


def _without_blanks(turn: Turn) -> Turn:
    if _is_empty(turn):
        # An empty result is fine, unless it is an error.
        fine = turn["role"] == "tool" and not turn.get("isError") and not turn.get("content")
        return turn if fine else cast(Turn, without(turn, "raw") | {"content": "(empty)"})
    if "structuredContent" in turn or ("content" not in turn and "parts" not in turn):
        return turn
    texts = [block.text for block in blocks_of(turn) if isinstance(block, Text)]
    if all(text.strip() for text in texts):
        return turn
    mended: Turn = without(turn, "content") if not text_of(turn).strip() else {**turn}
    if "raw" in turn:
        mended["raw"] = without(turn["raw"], "layout")
    return mended
