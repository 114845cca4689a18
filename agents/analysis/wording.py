"""Everything that a turn says, as one line of text to search and to quote."""

import json
import re
import unicodedata
from bisect import bisect_left
from typing import Any

from agents import jsontext
from agents.harness.turns import Turn, is_record, result_of

_ESCAPE = re.compile(r'\\(["\\nrt])')
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def wording(turn: Turn, tight: bool = False) -> str:
    """Its thinking, its text or result, and its calls with their arguments. `tight` JSON has no spaces."""
    said = [part["text"] for part in turn.get("parts", ()) if part.get("text")]
    said.append(_spelled(turn.get("summary") if is_record(turn) else result_of(turn), tight))
    said += [f"{call['name']} {_spelled(call['arguments'], tight)}" for call in turn.get("toolCalls", ())]
    return tidy(" ".join(said))


def tidy(text: str) -> str:
    """One spelling for text that reads the same: accents composed, and one space between words."""
    return unicodedata.normalize("NFC", " ".join(jsontext.printable(text).split()))


def excerpt(text: str, wanted: str, before: int = 60, length: int = 200) -> tuple[str, str, str] | None:
    """The text before, at and after the first place that holds `wanted`, which is casefolded."""
    folded = text.casefold()
    start = folded.find(wanted)
    if start < 0:
        return None
    end = start + len(wanted)
    if len(folded) != len(text):  # Folding lengthens some letters, such as ß.
        places = range(len(text))
        start, end = (bisect_left(places, at, key=lambda n: len(text[:n].casefold())) for at in (start, end))
    first = max(start - before, 0)
    last = first + length
    end = min(end, last)
    return "…" * (first > 0) + text[first:start], text[start:end], text[end:last] + "…" * (last < len(text))


def _spelled(value: Any, tight: bool) -> str:
    """JSON with its escapes undone, so that a path or a quotation inside it is found as it reads."""
    if value is None or isinstance(value, str):
        return value or ""
    return _ESCAPE.sub(
        lambda escape: " " if escape[1].isalpha() else escape[1],
        jsontext.dumps(value) if tight else _to_json(value),
    )
