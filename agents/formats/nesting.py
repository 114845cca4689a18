"""Conversations whose compaction records hold the entries that they replaced."""

from typing import Any

from agents import jsontext

# Each compaction nests two levels. Python's JSON parsers give up a little beyond this.
_MAX_EXPORT_DEPTH = 900
# A value that was accepted at the limit sits a few levels down in its turn.
_MAX_FLAT_DEPTH = jsontext.MAX_DEPTH + 10


def parse(text: str) -> Any:
    """JSON from a file. Only an export's compactions may nest deeper than other JSON."""
    try:
        return jsontext.parse(text)
    except jsontext.BadJson as error:
        if error.line is not None or not is_export(export := jsontext.parse(text, _MAX_EXPORT_DEPTH)):
            raise
    session = export["session"]
    if isinstance(session, dict) and isinstance(session.get("conversation"), list):
        export["session"] = {**session, "conversation": flatten(session["conversation"])}
    return jsontext.parse(jsontext.encode(export), _MAX_FLAT_DEPTH)


def is_export(value: Any) -> bool:
    return isinstance(value, dict) and value.get("format") == "venue" and "session" in value


def flatten(conversation: list[Any]) -> list[Any]:
    """The entries in time order: each record follows its `items`, and loses that key."""
    flat = []
    pending = conversation[::-1]
    while pending:
        entry = pending.pop()
        if isinstance(entry, dict) and "role" not in entry and isinstance(entry.get("items"), list):
            pending.append({key: value for key, value in entry.items() if key != "items"})
            pending += reversed(entry["items"])
        else:
            flat.append(entry)
    return flat
