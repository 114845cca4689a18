"""Replacing secrets in a session before it is shared.

Each distinct secret gets a placeholder of its own, so values that were equal still are.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from typing_extensions import TypedDict

from agents import jsontext
from agents.formats.writers import secrets
from agents.harness.turns import MEDIA

# Venue's own words and numbers. A chosen string such as "user" or "1" must not change a session's shape.
_FIXED = frozenset(("role", "type", "format", "ts", "ms", "tokens", "turns", "created", "kept", "index"))
_LISTS = frozenset(("toolCalls", "parts", "tools", "setups"))
_SHOWN = 60
_WORD = re.compile(r"\\[nrt]|[^\W_]+")  # In JSON text, a line break would put a letter before a word.
# What cannot be read, and so could hold anything. Each kind has one placeholder for all.
_BULK = {"attachment": "images and files", "encoded": "encoded or encrypted data"}


class Replaced(TypedDict):
    placeholder: str
    was: str  # A key is shown by its ends alone.
    count: int


class Mask:
    def __init__(self, chosen: Iterable[str] = ()) -> None:
        spellings = {spelling for text in chosen if text.strip() for spelling in _spellings(text.strip())}
        loose = (r"\s+".join(map(re.escape, text.split())) for text in sorted(spellings))
        self._chosen = [re.compile(pattern, re.IGNORECASE) for pattern in loose]
        self._found: dict[tuple[str, str], Replaced] = {}
        self._kinds: Counter[str] = Counter()
        self._keys: dict[str, set[tuple[int, str]]] = defaultdict(
            set
        )  # By its longest word, and where that is.

    @property
    def replaced(self) -> list[Replaced]:
        return [row for row in self._found.values() if row["count"]]

    def learn(self) -> bool:
        """Take up the keys found so far. If there are any, the session has to be masked again.

        A password is known by the name before it, and may be said without one elsewhere, even earlier.
        """
        keys = [key for (_, key), row in self._found.items() if row["placeholder"].startswith("[key-")]
        for spelling in (each for key in filter(secrets.is_telling, keys) for each in _spellings(key)):
            if word := max(_WORD.finditer(spelling), key=lambda word: len(word[0]), default=None):
                self._keys[word[0]].add((word.start(), spelling))
        for row in self._found.values() if self._keys else ():
            row["count"] = 0
        return bool(self._keys)

    def record(self, record: Mapping[str, Any]) -> Any:
        """A turn, call, part, tool definition or setup: something whose own keys are Venue's."""
        if record.get("data") and record.get("type") in MEDIA and "role" not in record:
            return {
                "type": "text",
                "text": self._replace("attachment", record["data"]),
            }
        return {key: self._field(key, value) for key, value in record.items()}

    def value(self, value: Any) -> Any:
        """Any JSON, with its keys."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self._named(key, item) for key, item in value.items()}
        if self._chosen and type(value) in (int, float) and (masked := self.text(str(value))) != str(value):
            return masked
        return value

    def text(self, text: str) -> str:
        if secrets.is_opaque(text):
            return self._replace("encoded", text)
        pieces, done = [], 0
        for start, end, kind in _merged(sorted(self._matches(text))):
            pieces += [text[done:start], self._replace(kind, text[start:end])]
            done = end
        return "".join([*pieces, text[done:]]) if pieces else text

    def _field(self, key: str, value: Any) -> Any:
        if key in _FIXED:
            return value
        if key in _LISTS and isinstance(value, list):
            return [self.record(item) if isinstance(item, dict) else self.value(item) for item in value]
        if key == "settings":
            return {name: v if type(v) in (int, float) else self.value(v) for name, v in value.items()}
        return self.value(value)

    def _named(self, key: str, value: Any) -> Any:
        is_secret = (isinstance(value, str) and value and secrets.SECRET_FIELD.search(key)) or (
            type(value) is int and secrets.PASSWORD_FIELD.search(key)
        )
        return self._replace("key", str(value)) if is_secret else self.value(value)

    def _matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        lowered = text.lower()
        for kind, words, pattern in secrets.PATTERNS:
            if any(word in lowered for word in words):
                yield from ((*match.span(1), kind) for match in pattern.finditer(text))
        for word in _WORD.finditer(text) if self._keys else ():
            for offset, key in self._keys.get(word[0], ()):
                if (start := word.start() - offset) >= 0 and text.startswith(key, start):
                    yield start, start + len(key), "key"
        for pattern in self._chosen:
            yield from ((*match.span(), "masked") for match in pattern.finditer(text))

    def _replace(self, kind: str, secret: str) -> str:
        mark = (kind, "") if kind in _BULK else ("", secret)
        if mark not in self._found:
            self._kinds[kind] += 1
            placeholder = f"[{kind}]" if kind in _BULK else f"[{kind}-{self._kinds[kind]}]"
            self._found[mark] = {"placeholder": placeholder, "was": _describe(kind, secret), "count": 0}
        self._found[mark]["count"] += 1
        return self._found[mark]["placeholder"]


def _describe(kind: str, secret: str) -> str:
    ends = min(len(secret) // 5, 6)
    shown = f"{secret[:ends]}…{secret[len(secret) - ends :]}" if kind == "key" else secret[:_SHOWN]
    return _BULK.get(kind) or jsontext.printable(shown)


def _spellings(text: str) -> set[str]:
    """As it is, in a URL, and in JSON that is itself held in a string."""
    spellings = {text, *(encode(text, errors="replace") for encode in (quote, quote_plus))}
    for is_ascii in (True, False):
        once = json.dumps(text, ensure_ascii=is_ascii)[1:-1]
        spellings |= {once, json.dumps(once, ensure_ascii=is_ascii)[1:-1]}
    return spellings


def _merged(matches: list[tuple[int, int, str]]) -> Iterator[tuple[int, int, str]]:
    """Matches that overlap become one, so that no part of either is left."""
    held = None
    for start, end, kind in matches:
        if held and start < held[1]:
            held = (held[0], max(held[1], end), kind if start == held[0] and end > held[1] else held[2])
            continue
        if held:
            yield held
        held = (start, end, kind)
    if held:
        yield held
