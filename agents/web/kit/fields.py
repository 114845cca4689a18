"""Reading a form's or a URL's fields. A refusal names the field, so the page shows it there."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from agents import jsontext
from agents.errors import Refused

Fields = Mapping[str, Any]


def number(fields: Fields, name: str) -> int | None:
    text = fields.get(name, "").strip()
    if not text:
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise Refused(f"{name} must be a whole number", field=name)
    return int(text)


def json_value(fields: Fields, name: str) -> Any:
    """None for a blank field."""
    text = fields.get(name, "")
    try:
        return jsontext.parse(text) if text.strip() else None
    except jsontext.BadJson as error:
        raise Refused(f"This is {error}", field=name) from None


def text_or_json(text: str) -> Any:
    """A JSON object or list as that value, and anything else as the text that it is."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(jsontext.BadJson):
            return jsontext.parse(text)
    return text


def editable(value: Any) -> str:
    """What `text_or_json` reads back."""
    return "" if value is None else value if isinstance(value, str) else jsontext.pretty(value)
