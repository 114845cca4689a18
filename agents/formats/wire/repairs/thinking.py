"""Thinking goes back, unchanged, only to the provider that can verify it."""

import re
from typing import Any

from agents.formats.wire import anthropic, chat, models, responses
from agents.formats.wire.blocks import Block, Call, Text, blocks_of, own_fields, turn_from
from agents.formats.wire.draft import Draft, without
from agents.formats.wire.fields import Json, as_object, kept
from agents.harness.turns import Part, ToolCall, Turn

GEMINI_PLACEHOLDER = "skip_thought_signature_validator"

_ITEM_ID = re.compile(r"[\w-]+", re.ASCII)


def is_thinking(block: Block) -> bool:
    return isinstance(block, dict) and block.get("type") == "thinking"


def without_thinking(turn: Turn) -> Turn:
    """The turn's item ids go too: Responses refuses an item whose reasoning is missing."""
    blocks = [_without_item_id(block) for block in blocks_of(turn) if not is_thinking(block)]
    rebuilt = turn_from(turn["role"], blocks)
    raw = without(turn.get("raw", {}), "layout") | rebuilt.pop("raw", {})
    mended: Turn = without(turn, "parts", "raw", "content", "structuredContent") | rebuilt
    return {**mended, "raw": raw} if raw else mended


def _without_item_id(block: Block) -> Block:
    if isinstance(block, Text):
        phase = _item_fields(block).get("phase")
        item = {responses.FORMAT: {"item": {"phase": phase}}} if phase else {}
        return Text(block.text, without(block.raw, responses.FORMAT) | item)
    if isinstance(block, Call) and (fields := kept(block.call, responses.FORMAT)):
        return Call(
            {**block.call, "raw": {**block.call["raw"], responses.FORMAT: without(fields, "id", "status")}}
        )
    return block


def drop_foreign(draft: Draft) -> None:
    for position, (_, turn) in enumerate(draft.messages):
        if "parts" not in turn or turn["role"] != "assistant":
            continue
        if any(is_thinking(part) and part.get("format") != draft.format for part in turn["parts"]):
            message = "This thinking was not recorded in this provider's format. It is left out."
            draft.change(position, without_thinking(turn), "foreign-thinking", message)


def drop_unusable(draft: Draft) -> None:
    find_fault = {anthropic.FORMAT: _anthropic_fault, responses.FORMAT: _responses_fault}.get(draft.format)
    for position, (_, turn) in enumerate(draft.messages):
        if find_fault and turn["role"] == "assistant" and (fault := find_fault(draft, turn)):
            rule, message = fault
            draft.change(position, without_thinking(turn), rule, f"{message} It is left out.")


def _anthropic_fault(draft: Draft, turn: Turn) -> tuple[str, str] | None:
    for part in turn.get("parts", ()):
        if is_thinking(part) and part.get("format") == draft.format and not is_signed(part):
            return "unsigned-thinking", "This thinking has no signature."
    return None


def is_signed(part: Part) -> bool:
    fields = own_fields(part, anthropic.FORMAT)
    return is_thinking(part) and bool(fields.get("signature") or fields.get("data"))


def _responses_fault(draft: Draft, turn: Turn) -> tuple[str, str] | None:
    if "raw" not in turn and "parts" not in turn and not any("raw" in c for c in turn.get("toolCalls", ())):
        return None
    follower: Json | None = None
    for block in reversed(blocks_of(turn)):
        fields = _item_fields(block)
        if "id" in fields and not _ITEM_ID.fullmatch(str(fields["id"])):
            return "item-id", "An item's id has characters besides letters, digits, _ and -."
        if not is_thinking(block):
            follower = fields
        elif isinstance(block, dict) and block.get("format") != draft.format:
            continue
        elif follower is None or fields.get("followedBy") not in (
            None,
            follower.get("id"),
            follower.get("call_id"),
        ):
            return "lone-reasoning", "This reasoning has lost the item that followed it."
        elif not fields.get("encrypted_content") and draft.options.get("store") is False:
            return "unstored-reasoning", "This reasoning has no encrypted content, and store is false."
    return None


def _item_fields(block: Block) -> Json:
    if isinstance(block, Text):
        return as_object(as_object(block.raw.get(responses.FORMAT)).get("item"))
    if isinstance(block, Call):
        return {"call_id": block.call["id"], **kept(block.call, responses.FORMAT)}
    return own_fields(block, responses.FORMAT)


def allow_changed_prefix(draft: Draft) -> None:
    """A new date, a task or an edit changes what came before a thinking block, and would fail the call."""
    if draft.format != anthropic.FORMAT or not models.BINDING_CLAUDE.search(draft.model):
        return
    thinking = {"type": "adaptive", **as_object(draft.options.get("thinking"))}
    if thinking["type"] not in ("adaptive", "enabled") or "block_binding" in thinking:
        return
    if any(is_signed(part) for _, turn in draft.messages for part in turn.get("parts", ())):
        binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        draft.options = draft.options | {"thinking": thinking | binding}
        draft.report("thinking-binding", "Anthropic is told to drop thinking whose prompt has since changed.")


def sign_gemini_calls(draft: Draft) -> None:
    """Gemini 3 wants a signature on the first call of each batch since the user last spoke."""
    if draft.format != chat.FORMAT or not models.SIGNING_GEMINI.search(draft.model):
        return
    for position in reversed(range(len(draft.messages))):
        turn = draft.messages[position][1]
        if turn["role"] == "user":
            break
        calls = turn.get("toolCalls")
        # OpenRouter carries the signature in `reasoning_details`.
        if not calls or _gemini_signature(calls[0]) or "reasoning_details" in kept(turn, chat.FORMAT):
            continue
        extra = {"extra_content": {"google": {"thought_signature": GEMINI_PLACEHOLDER}}}
        raw = {**calls[0].get("raw", {}), chat.FORMAT: kept(calls[0], chat.FORMAT) | extra}
        signed: Turn = {**turn, "toolCalls": [{**calls[0], "raw": raw}, *calls[1:]]}
        message = f"This call has no thought signature. It gets the placeholder {GEMINI_PLACEHOLDER}."
        draft.change(position, signed, "thought-signature", message)


def _gemini_signature(call: ToolCall) -> Any:
    google = as_object(kept(call, chat.FORMAT).get("extra_content")).get("google")
    return as_object(google).get("thought_signature")
