"""Prompts as reports, and in the folded form that is stored: a reference in place of the history."""

from dataclasses import astuple
from typing import Any

from agents.formats.wire import CODECS
from agents.harness.conversation import Conversation, shown
from agents.harness.identity import Identity
from agents.harness.prompt import Prompt, Report
from agents.harness.request import ModelRequest
from agents.models import Session
from agents.store import conversations
from agents.store.history import History


def report(prompt: Prompt, provider: str | None = None) -> Report:
    """With a provider, the report gains the exact request body and what was repaired to make it."""
    shown_prompt = prompt.report()
    if provider:
        written = CODECS[provider].write_request(prompt.request)
        shown_prompt["request"], shown_prompt["repairs"] = written.body, list(written.repairs)
    return shown_prompt


def fold(prompt: Prompt, history: History, stored: Conversation, **extra: Any) -> dict[str, Any]:
    """`stored` is the conversation of `history`, whose messages are left out wherever the prompt has them.

    On a job, `key` says where in the output the report belongs (None for all of it) and `provider`
    is the argument of `report`.
    """
    messages, count = prompt.request.messages, len(stored.messages)
    end = prompt.lead + count
    if not (count and end <= len(messages) and messages[end - 1] is stored.messages[-1]):
        count, end = 0, prompt.lead  # A compaction replaced the history.
    return {
        "before": messages[: prompt.lead],
        "history": {
            "spans": history.spans,
            "count": count,
            "identity": stored.identity and astuple(stored.identity),
        },
        "after": messages[end:],
        "tools": prompt.request.tools,
        "settings": prompt.request.settings,
        "facts": prompt.facts,
        **extra,
    }


def unfold(folded: dict[str, Any], session: Session | None) -> Prompt:
    history, middle = folded["history"], Conversation()
    if session and history["count"]:
        identity = history["identity"] and Identity(*history["identity"])
        middle = conversations.load(session, History.of(history["spans"]), identity)
    before, after, facts = folded["before"], folded["after"], folded["facts"]
    messages = [*before, *middle.messages, *after]
    request = ModelRequest(messages, folded["tools"], folded["settings"], facts.get("cacheMarks", []))
    return Prompt(request, [*map(shown, before), *middle.shown, *map(shown, after)], facts, len(before))


def without_prompt(output: Any, folded: dict[str, Any] | None) -> Any:
    if folded is None:
        return output
    if folded["key"]:
        return {key: value for key, value in output.items() if key != folded["key"]}
    return {key: output[key] for key in ("sessionTokens",) if key in output}


def with_prompt(output: Any, folded: dict[str, Any] | None, session: Session | None) -> Any:
    if folded is None:
        return output
    rebuilt = report(unfold(folded, session), folded["provider"])
    return output | ({folded["key"]: rebuilt} if folded["key"] else rebuilt)
