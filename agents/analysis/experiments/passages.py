"""Spans of a text that can each be cut out: its paragraphs, or its sentences."""

import re
from collections.abc import Iterable, Iterator

from agents import jsontext

Span = tuple[int, int]

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) +(?![a-z0-9])|[\r\n]+|(?<=[。！？])")
_JSON_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?')
# The second branch passes over other escapes, so that the n after an escaped backslash is no line break.
_JSON_BREAK = re.compile(r"(?<=[.!?]) +(?![a-z0-9])|\\n|(?P<skip>\\.)")


def paragraphs(text: str) -> list[Span]:
    return list(_between(_PARAGRAPH_BREAK, text, (0, len(text))))


def sentences(text: str, within: Span | None = None) -> list[Span]:
    """In JSON these are the sentences of its string values, so that it stays JSON without them."""
    if within or not _is_json(text):
        return list(_between(_SENTENCE_BREAK, text, within or (0, len(text))))
    values = (found.span(1) for found in _JSON_STRING.finditer(text) if not found[2])
    return [span for value in values for span in _between(_JSON_BREAK, text, value)]


def cut(text: str, spans: Iterable[Span]) -> str:
    """The text without those spans, each with the spaces after it."""
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        while text[end : end + 1].isspace():
            end += 1
        position = max(position, end)
    return ("".join(kept) + text[position:]).strip()


def _between(breaks: re.Pattern[str], text: str, within: Span) -> Iterator[Span]:
    start, end = within
    gaps = [found.span() for found in breaks.finditer(text, start, end) if found.lastgroup != "skip"]
    for stop, resume in (*gaps, (end, end)):
        if text[start:stop].strip():
            yield start, stop
        start = resume


def _is_json(text: str) -> bool:
    try:
        return text.lstrip().startswith(("{", "[")) and bool(jsontext.parse(text))
    except jsontext.BadJson:
        return False
