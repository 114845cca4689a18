"""What kind of line a Claude Code row is."""

from typing import Any

from agents.formats.readers.values import text_at
from agents.formats.wire.fields import Json, as_list, as_object


def session_of(row: Json) -> str | None:
    return text_at(row, "sessionId", "session_id")


def is_sidechain(row: Json) -> bool:
    return row.get("isSidechain") is True or bool(row.get("parent_tool_use_id"))


def role_of(row: Json) -> str | None:
    """None for a line that is no message of the conversation. Bookkeeping, which has no id, may quote one."""
    message, kind = row.get("message"), row.get("type")
    if not isinstance(message, dict):
        return None
    if kind in ("user", "assistant"):
        return str(kind)
    return text_at(message, "role") or text_at(row, "type") if "uuid" in row or kind is None else None


def is_repeat(row: Json) -> bool:
    """Whether a line only says again what other lines say."""
    if row.get("type") == "progress":
        return as_object(row.get("data")).get("type") in ("agent_progress", "bash_progress")
    return row.get("type") in ("last-prompt", "stream_event", "api-request-blob")


def blocks_in(row: Json) -> list[Any]:
    return as_list(as_object(row.get("message")).get("content"))


def injected_blocks(row: Json) -> list[Any]:
    """What the model saw of an attachment, where the release records that."""
    pieces = as_list(row.get("rendered"))
    return [block for piece in pieces for block in as_list(as_object(piece).get("content"))]


def text_in(row: Json) -> str:
    texts = (block if isinstance(block, str) else text_at(block, "text") for block in blocks_in(row))
    return "\n".join(filter(None, texts))


def is_prompt(row: Json) -> bool:
    if role_of(row) != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return False
    return not any(as_object(block).get("type") == "tool_result" for block in blocks_in(row))
