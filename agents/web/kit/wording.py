"""Numbers, sizes and times as the pages write them. Each is also a template filter."""

import re
from datetime import UTC, datetime
from typing import Any

from django.utils.html import format_html

from agents.harness.world import now_ms

_AGES = ((86_400_000, "d"), (3_600_000, "h"), (60_000, "min"))


def count(number: int | None) -> str:
    """12.4k for 12,400."""
    if number is None:
        return "not measured"
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= size * 0.9995 and number >= 1000:
            return f"{number / size:.3g}{unit}"
    return str(number)


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s", text.removeprefix("A scripted model. "), maxsplit=1)[0]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(number: int) -> str:
    for limit, unit in ((10**6, "MB"), (10**3, "kB")):
        if number >= limit:
            return f"{number / limit:.1f} {unit}".replace(".0 ", " ")
    return f"{number} B"


def duration(ms: Any) -> str:
    if not isinstance(ms, int | float):
        return ""
    if ms < 1000:
        return f"{ms:.0f} ms"
    return f"{ms / 1000:.1f} s" if ms < 60_000 else f"{ms // 60_000:.0f} min {ms % 60_000 // 1000:.0f} s"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "not measured"
    return "<$0.0001" if 0 < amount < 0.0001 else f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


def ago(ms: Any) -> str:
    try:
        moment = datetime.fromtimestamp(ms / 1000, UTC)
    except (TypeError, ValueError, OverflowError, OSError):  # An imported time can be anything.
        return ""
    age = now_ms() - ms
    words = next((f"{age // span} {unit} ago" for span, unit in _AGES if age >= span), "just now")
    shown = f"{moment:%Y-%m-%d}" if age > 14 * _AGES[0][0] else words
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', f"{moment:%Y-%m-%dT%H:%M:%SZ}", shown)
