"""A session's title: the first thing that its user really typed."""

import re

from agents.formats.wire.fields import kept
from agents.harness.turns import Turn, text_of

MAX_LENGTH = 120
_EXAMINED_CHARACTERS = 2_000
_TEMPLATE_CHARACTERS = 6_000

# What coding agents put in the user's mouth.
_INJECTED_TAGS = (
    "system-reminder|local-command-[a-z]+|command-message|ide_[a-z_]+|task-notification|uploaded_files"
    "|environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification|skill"
    "|user-memory-input"
)
_INJECTED_LINES = r"Caveat: The messages below|\[Request interrupted by user|\(no content\)"
_INJECTED = re.compile(rf"\s*(?:<({_INJECTED_TAGS})>.*?(?:</\1>|\Z)|(?:{_INJECTED_LINES})[^\n]*)", re.DOTALL)
# Benchmark harnesses open every run with the same words, and then give its task.
_TASK = re.compile(
    r"^(?:ISSUE:|Please solve this issue:|Task Description:|<(?:pr|issue)_description>)\s*(\S.*)",
    re.MULTILINE,
)
_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)")
_HOUSEKEEPING = ("/clear", "/compact", "/config", "/cost", "/login", "/mcp", "/model", "/resume", "/status")


def typed_text(text: str) -> str:
    """A user message without the context that a harness put before it."""
    start = 0
    while injected := _INJECTED.match(text, start):
        start = injected.end()
    text = text[start : start + _EXAMINED_CHARACTERS].lstrip()
    if text.startswith("<command-"):
        words = _COMMAND.findall(text)
        return "" if words and words[0] in _HOUSEKEEPING else " ".join(words)
    return "" if text.startswith("# AGENTS.md instructions") else text


def is_injected(turn: Turn) -> bool:
    """Whether a program wrote this user turn."""
    text = text_of(turn)
    return bool(kept(turn, "log").get("isMeta") or (text.strip() and not typed_text(text)))


def title_of(turn: Turn) -> str | None:
    if turn.get("role") != "user" or turn.get("source") == "harness":
        return None
    text = text_of(turn)
    if not (typed := typed_text(text)):
        return None
    task = _TASK.search(text, 0, _TEMPLATE_CHARACTERS)
    return tidy(task[1] if task else typed)


def tidy(title: str) -> str | None:
    words = " ".join(title[:_EXAMINED_CHARACTERS].split())
    if len(words) <= MAX_LENGTH:
        return words or None
    whole_words = words[:MAX_LENGTH].rpartition(" ")[0]
    return (whole_words if len(whole_words) > MAX_LENGTH // 2 else words[: MAX_LENGTH - 1]) + "…"
