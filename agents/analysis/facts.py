"""The little that a view of a whole session needs to know about each turn."""

from typing import Any, NamedTuple

from agents import jsontext
from agents.harness.turns import MEDIA, Tokens, ToolDefinition, Turn, is_record, text_of

BYTES_PER_TOKEN = 4
_MEDIA_TOKENS = 1000  # Providers charge for an image by its area, not by its bytes.
_TURN_TOKENS = 4


class Facts(NamedTuple):
    role: str  # "summary" for a compaction record.
    tokens: int  # Estimated.
    digest: int  # Equal for turns that say the same, whatever their ids and times.
    tool: str  # Of a result.
    failed: bool
    calls: tuple[tuple[str, int], ...]  # Each call's tool, and a digest of it with its arguments.
    usage: Tokens | None
    model: str
    cut_off: bool


def facts_of(turn: Turn) -> Facts:
    text = text_of(turn)
    calls = [(call["name"], jsontext.canonical(call["arguments"])) for call in turn.get("toolCalls", ())]
    parts = [part.get("text") or part.get("data") or part.get("url") or "" for part in turn.get("parts", ())]
    role, failed = role_of(turn), turn.get("isError") is True
    return Facts(
        role,
        tokens_of(turn),
        hash((role, text, failed, *calls, *parts)),
        turn.get("name", "")[:80] if role == "tool" else "",
        failed,
        tuple((call[0][:80], hash(call)) for call in calls),
        turn.get("tokens"),
        turn.get("model", "")[:200],
        turn.get("finishReason") == "length",
    )


def role_of(turn: Turn) -> str:
    return "summary" if is_record(turn) else turn["role"][:40]


def tokens_of(turn: Turn) -> int:
    total = _TURN_TOKENS + estimate(text_of(turn))
    for call in turn.get("toolCalls", ()):
        total += estimate(call["name"]) + estimate(call["arguments"])
    for part in turn.get("parts", ()):
        total += _MEDIA_TOKENS if part.get("type") in MEDIA else estimate(part.get("text", ""))
    return total


def definition_tokens(tool: ToolDefinition) -> int:
    return estimate([tool["name"], tool["description"], tool["parameters"]])


def estimate(value: Any) -> int:
    """Tokens, from the size of the text. No tokenizer fits every model."""
    return -(-jsontext.size(jsontext.as_text(value)) // BYTES_PER_TOKEN)


def cache_shortfall(earlier: Tokens | None, later: Tokens | None) -> bool:
    """Whether a call read far less from the cache than the call before it had sent."""
    if not (earlier and later and "input" in later):
        return False
    # OpenAI and Anthropic cache no prompt under 1,024 tokens.
    cacheable = cached(earlier) or (earlier.get("input", 0) if earlier.get("input", 0) >= 1024 else 0)
    return later.get("cacheRead", 0) < cacheable / 2


def cached(usage: Tokens | None) -> int:
    return usage.get("cacheRead", 0) + usage.get("cacheWrite", 0) if usage else 0
