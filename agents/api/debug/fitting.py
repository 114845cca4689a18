"""Keeping a result under the length at which coding agents cut it off."""

from typing import Any

from agents import jsontext

LIMIT = 20_000
_ENVELOPE = 400


def fits(result: Any, spare: int = 0) -> bool:
    """A result travels twice, as JSON and as the text of that JSON. Both count."""
    once = jsontext.dumps(result)
    return len(once) < LIMIT and len(once) + len(jsontext.dumps(once)) < LIMIT - _ENVELOPE - spare


def fitted(result: dict[str, Any]) -> dict[str, Any]:
    """Long texts are cut first, and then long lists. Each cut says how much it left out."""
    shown = result
    for length, count in ((4000, 200), (1000, 100), (300, 50), (300, 20), (200, 8), (100, 3)):
        if fits(shown):
            return shown
        shown = _cut(result, length, count, depth=8) | {"shortened": True}
    return shown if fits(shown) else _cut(result, 100, 3, depth=2) | {"shortened": True}


def _cut(value: Any, length: int, count: int, depth: int) -> Any:
    if not isinstance(value, dict | list) or not depth:
        spelled = jsontext.as_text(value)
        is_short = len(spelled) <= length + 40
        return value if is_short else f"{spelled[:length]}… ({len(spelled) - length:,} more characters)"
    if isinstance(value, list):
        rest = [f"… ({len(value) - count:,} more)"] * (len(value) > count)
        return [_cut(item, length, count, depth - 1) for item in value[:count]] + rest
    room = max(count, 16)
    kept = {
        key[:100]: item if key == "url" and depth == 8 else _cut(item, length, count, depth - 1)
        for key, item in list(value.items())[:room]
    }
    return kept | ({"…": f"{len(value) - room:,} more keys"} if len(value) > room else {})
