"""A cycle's model calls and tool calls on one time axis, for templates/waterfall.html."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from agents import jsontext
from agents.harness.turns import Tokens, text_of
from agents.web.kit.rows import one_line, telling

_MOST = 200


@dataclass
class Span:
    tone: str
    name: str
    gist: str
    start: int
    ms: int
    depth: int
    details: dict[str, Any]
    tokens: Tokens | None = None
    x: str = ""
    width: str = ""


def waterfall(inferences: Sequence[dict[str, Any]]) -> dict[str, Any]:
    spans = list(islice(_spans(inferences, 0), _MOST + 1))
    start = min((span.start for span in spans), default=0)
    total = max((span.start + span.ms - start for span in spans), default=0)
    for span in spans:
        width = max(100 * span.ms / (total or 1), 1)
        span.x, span.width = (
            f"{min(100 * (span.start - start) / (total or 1), 100 - width):.1f}%",
            f"{width:.1f}%",
        )
    return {"spans": spans[:_MOST], "ms": total, "cut": len(spans) > _MOST}


def _spans(inferences: Sequence[dict[str, Any]], depth: int) -> Iterator[Span]:
    for step in inferences:
        reply: Any = step.get("reply") or {}
        error = step.get("error")
        asked = [call for call in reply.get("toolCalls") or () if isinstance(call, dict)]
        gist = error or text_of(reply) or ", ".join(str(call.get("name")) for call in asked)
        details = {"Error": error} if error else {"Reply": {key: reply[key] for key in reply if key != "raw"}}
        name = step.get("model") or "model"
        tone = "bad" if error else "assistant"
        yield Span(
            tone, name, one_line(gist, 120), step["ts"], step["ms"], depth, details, reply.get("tokens")
        )
        for position, call in enumerate(step.get("calls", ())):
            by_id = (made for made in asked if made.get("id") == call["id"])
            arguments = next(by_id, asked[position] if position < len(asked) else {}).get("arguments") or {}
            inner = call.get("frame", {}).get("inferences", [])
            yield Span(
                "bad" if call.get("isError") else "tool",
                call["name"],
                one_line(jsontext.as_text(call["result"]), 120)
                if call.get("isError")
                else telling(arguments),
                inner[0]["ts"] if inner else step["ts"] + step["ms"],
                call.get("ms", 0),
                depth,
                {"Arguments": arguments, "Result": call.get("result")},
            )
            yield from _spans(inner, depth + 1)
