"""A search's findings as the user reads them."""

from typing import NotRequired

from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.experiments.changes import Fix, fix
from agents.analysis.experiments.parts import Kind, Material, Part
from agents.analysis.experiments.rates import Rate, rate
from agents.analysis.experiments.search import Finding

_QUOTED = 600
_AROUND = 160


class Place(TypedDict):
    kind: Kind
    index: NotRequired[int]
    indexes: NotRequired[list[int]]  # A reply that makes calls, and their results.
    part: NotRequired[str]
    label: str


class Excerpt(TypedDict):
    before: str
    text: str
    after: str


class Cause(Place):
    span: list[int]  # The start and end of what matters in the text of the turn, prompt or description.
    excerpt: Excerpt
    rateWith: float
    rateWithout: float
    samplesWith: Rate
    samplesWithout: Rate
    finding: int  # Causes that share a number each suffice, so the rates are with all of them gone.
    fix: Fix


def causes(material: Material, findings: list[Finding[Part]]) -> list[Cause]:
    """The strongest first."""
    listed = []
    for number, finding in enumerate(sorted(findings, key=lambda f: f.after.share - f.before.share)):
        before, after = (rate(tally.hits, tally.total) for tally in (finding.before, finding.after))
        for part in sorted(finding.parts, key=lambda part: part[:2]):
            cause: Cause = {
                **place(material, part),
                "span": list(part.span or (0, len(material.text(part)))),
                "excerpt": _excerpt(material, part),
                "rateWith": before["rate"],
                "rateWithout": after["rate"],
                "samplesWith": before,
                "samplesWithout": after,
                "finding": number,
                "fix": fix(material, finding.parts),
            }
            listed.append(cause)
    return listed


def place(material: Material, part: Part) -> Place:
    kind, key = part.kind, part.key
    if kind == "system":
        return {"kind": kind, "part": f"system:{key}", "label": f"Paragraph {key + 1} of the system prompt"}
    if kind == "context":
        return {"kind": kind, "part": f"context:{key}", "label": f"Pinned context {key + 1}"}
    if kind in ("tool", "description"):
        name = material.profile.tools[key].name
        label = f"The tool {name}" if kind == "tool" else f"The description of {name}"
        return {"kind": kind, "part": f"tool:{name}", "label": label}
    turn = (material.archive if kind == "archived" else material.visible)[key]
    what = {"user": "the user's message", "assistant": "the agent's reply", None: "the summary"}
    said = what.get(turn.get("role"), f"a {turn.get('role')} message")
    if turn.get("role") == "tool":
        said = f"the result of {turn.get('name') or 'a call'}"
    lost = ", lost in compaction" if kind == "archived" else ""
    found: Place = {"kind": kind, "index": key, "label": f"Turn {key}, {said}{lost}"}
    if part.batch:
        found["indexes"] = list(part.batch)
    return found


def _excerpt(material: Material, part: Part) -> Excerpt:
    text = material.text(part)
    if part.key in part.batch[:1]:
        reply = (material.archive if part.kind == "archived" else material.visible)[part.key]
        calls = (f"{call['name']} {jsontext.as_text(call['arguments'])}" for call in reply["toolCalls"])
        text = "\n".join([text, *calls]).strip()
    start, end = part.span or (0, len(text))
    return {
        "before": "…" * (start > _AROUND) + text[max(start - _AROUND, 0) : start],
        "text": text[start : min(end, start + _QUOTED)] + "…" * (end - start > _QUOTED),
        "after": text[end : end + _AROUND] + "…" * (len(text) - end > _AROUND),
    }
