"""Call ids and tool names within each provider's limits. The same history gives the same ones."""

import hashlib
import re
from collections import Counter

from agents.formats.wire import anthropic, chat, models, responses
from agents.formats.wire.draft import Draft, quoted
from agents.formats.wire.fields import kept
from agents.harness.turns import ToolCall

_IDS = {
    chat.FORMAT: (re.compile(r".{1,40}", re.DOTALL), "1 to 40 characters"),
    responses.FORMAT: (re.compile(r".{1,64}", re.DOTALL), "1 to 64 characters"),
    anthropic.FORMAT: (re.compile(r"[\w-]{1,64}", re.ASCII), "1 to 64 letters, digits, _ or -"),
}
_MISTRAL_IDS = (re.compile(r"[A-Za-z0-9]{9}"), "9 letters or digits")
_LONGEST_NAME = {chat.FORMAT: 64, responses.FORMAT: 64, anthropic.FORMAT: 128}


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def fit_ids(draft: Draft) -> None:
    """Runs after pairing, so the results of a batch follow it, the earliest call with each id first."""
    for_mistral = bool(models.MISTRAL.search(draft.model))
    shape, wanted = _MISTRAL_IDS if for_mistral else _IDS[draft.format]
    used: set[str] = set()
    replaced = Counter[str]()
    sent_as: dict[str, list[str]] = {}

    def fitted(call: ToolCall, index: int | None) -> ToolCall:
        old = new = call["id"]
        if not shape.fullmatch(old):
            rule, fault = "call-id", f"is not {wanted}"
        elif old in used:
            rule, fault = "call-id" if old in sent_as else "repeated-id", "was used before"
        while new in used or not shape.fullmatch(new):
            replaced[old] += 1
            seed = f"{replaced[old]} {old}"
            new = _digest(seed, 9) if for_mistral else f"call_{_digest(seed, 24)}"
        used.add(new)
        sent_as.setdefault(old, []).append(new)
        if new == old:
            return call
        draft.report(rule, f"The call id {quoted(old)} {fault}. It becomes {quoted(new)}.", index)
        return {**call, "id": new}

    for position, (index, turn) in enumerate(draft.messages):
        if turn["role"] == "tool":
            if (new_id := sent_as[turn.get("id", "")].pop(0)) != turn.get("id"):
                draft.messages[position] = (index, {**turn, "id": new_id})
        elif "toolCalls" in turn:
            sent_as.clear()
            if (calls := [fitted(call, index) for call in turn["toolCalls"]]) != turn["toolCalls"]:
                draft.messages[position] = (index, {**turn, "toolCalls": calls})


def fit_names(draft: Draft) -> None:
    offered = [tool["name"] for tool in draft.tools if "type" not in kept(tool, draft.format)]
    called = [call["name"] for _, turn in draft.messages if "toolCalls" in turn for call in turn["toolCalls"]]
    renamed = _new_names(draft, list(dict.fromkeys([*offered, *called])))
    if not renamed:
        return
    draft.names = {new: old for old, new in renamed.items()}

    def fault(name: str) -> str:
        wanted = f"1 to {_LONGEST_NAME[draft.format]} letters, digits, _ or -"
        return f"The tool name {quoted(name)} is not {wanted}. It becomes {quoted(renamed[name])}."

    for position, tool in enumerate(draft.tools):
        if tool["name"] in renamed:
            draft.report("tool-name", fault(tool["name"]))
            draft.tools[position] = {**tool, "name": renamed[tool["name"]]}
    for position, (_, turn) in enumerate(draft.messages):
        calls = turn.get("toolCalls", ())
        if bad := [call["name"] for call in calls if call["name"] in renamed]:
            calls = [{**call, "name": renamed.get(call["name"], call["name"])} for call in calls]
            draft.change(position, {**turn, "toolCalls": calls}, "tool-name", fault(bad[0]))


def _new_names(draft: Draft, names: list[str]) -> dict[str, str]:
    longest = _LONGEST_NAME[draft.format]
    taken = set(names)
    renamed = {}
    for name in names:
        new = re.sub(r"[^\w-]", "_", name, flags=re.ASCII) or "unnamed"
        if models.GEMINI.search(draft.model) and not re.match("[A-Za-z_]", new):
            new = f"_{new}"
        if new == name and len(name) <= longest:
            continue
        while new in taken or len(new) > longest:
            new = f"{new[: longest - 9]}_{_digest(name + new, 8)}"
        taken.add(new)
        renamed[name] = new
    return renamed
