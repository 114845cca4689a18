"""A session's title: the first thing that its user really typed."""

import re

from agents.formats.wire.fields import kept
from agents.harness.turns import Turn, text_of

MAX_LENGTH = 120
_EXAMINED_CHARACTERS = 2_000

# What coding agents put in the user's mouth.
_INJECTED_TAGS = (
    "system-reminder|local-command-[a-z]+|command-message|ide_[a-z_]+|task-notification|uploaded_files"
    "|environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification|skill"
    "|user-memory-input"
)
_INJECTED_LINES = r"Caveat: The messages below|\[Request interrupted by user|\(no content\)"
_INJECTED = re.compile(rf"\s*(?:<({_INJECTED_TAGS})>.*?(?:</\1>|\Z)|(?:{_INJECTED_LINES})[^\n]*)", re.DOTALL)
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


def title_of(turn: Turn) -> str | None:
    if turn.get("role") != "user" or kept(turn, "log").get("isMeta"):
        return None
    return tidy(typed_text(text_of(turn)))


def tidy(title: str) -> str | None:
    return " ".join(title[:_EXAMINED_CHARACTERS].split())[:MAX_LENGTH].rstrip() or None
