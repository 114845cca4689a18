"""JSON that loses nothing: key order, integers of any size and lone surrogates all survive.

msgspec is several times faster than the standard library but refuses lone surrogates, which real
transcripts hold wherever a tool cut its output in the middle of an emoji. Those take the slow path.
"""

import json
import math
import re
from typing import Any

import msgspec

from agents.errors import Refused

MAX_DEPTH = 200

_SURROGATE = re.compile("[\ud800-\udfff]")
# Whatever would move a terminal's cursor or reorder its text, or is not allowed in XML.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode


class BadJson(Refused):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def encode(value: Any) -> bytes:
    """Compact JSON as valid UTF-8."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return _escaped(json.dumps(value, separators=(",", ":"), ensure_ascii=False)).encode()


def dumps(value: Any) -> str:
    return encode(value).decode()


def pretty(value: Any) -> str:
    return _escaped(json.dumps(value, indent=2, ensure_ascii=False))


def canonical(value: Any) -> str:
    """The same text for equal values, whatever their key order."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def loads(text: str | bytes) -> Any:
    """Read JSON that Venue wrote or has already checked. NaN and infinities become text."""
    try:
        return _decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return json.loads(text, parse_constant=str, parse_float=_finite)


def parse(text: str | bytes, max_depth: int = MAX_DEPTH) -> Any:
    """Read JSON from outside, or raise BadJson with the cause."""
    too_deep = f"JSON is nested more than {max_depth} levels deep"
    try:
        value = loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadJson(f"not valid JSON at {where}: {error.msg.removesuffix(' at')}", error.lineno) from None
    except RecursionError:
        raise BadJson(too_deep) from None
    except ValueError as error:
        raise BadJson(f"not valid JSON: {error}") from None
    if len(text) > 2 * max_depth and _openings(text) > max_depth and _deeper_than(value, max_depth):
        raise BadJson(too_deep)
    return value


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else dumps(value)


def size(text: str) -> int:
    """The length in UTF-8 bytes."""
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def printable(text: str) -> str:
    """Text that any page, database column or terminal can hold: U+FFFD for lone surrogates and NUL."""
    return (text if text.isascii() else _SURROGATE.sub("\ufffd", text)).replace("\0", "\ufffd")


def harmless(text: str) -> str:
    """Text that cannot steer a terminal. The escapes are JSON's, so JSON keeps its value."""
    return _escaped(text, _UNSAFE)


def well_formed(value: Any) -> Any:
    """The value with U+FFFD for each lone surrogate, for peers whose parsers refuse them."""
    try:
        _encode(value)
    except UnicodeEncodeError:
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def _escaped(text: str, which: re.Pattern[str] = _SURROGATE) -> str:
    return which.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _finite(text: str) -> float | str:
    number = float(text)
    return number if math.isfinite(number) else text


def _openings(text: str | bytes) -> int:
    return text.count("{") + text.count("[") if isinstance(text, str) else text.count(b"{") + text.count(b"[")


def _deeper_than(value: Any, limit: int) -> bool:
    level: list[Any] = [[value]]
    for _ in range(limit + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
