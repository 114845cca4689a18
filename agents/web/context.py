"""The Context panel and the outline's meter: what fills the prompt, and how it grew."""

from itertools import accumulate, pairwise
from math import ceil, floor, log10
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents.models import Agent, Session
from agents.ops.shapes import present
from agents.web.kit import fields
from agents.web.kit.routes import SESSION, ref_of, route, run, show
from agents.web.kit.slots import Place, fill, panel

_PARTS = {
    "system": ("System prompt", "system"),
    "tools": ("Tool definitions", "definitions"),
    "summary": ("Summary", "warn"),
    "user": ("User messages", "user"),
    "assistant": ("Replies", "assistant"),
    "tool": ("Tool results", "tool"),
}
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 472, 14, 150  # The plot, within the chart's view box.

fill("outline-foot", "context/lazy.html")


@panel("context", "Context", "context/panel.html", order=35)
async def draw(place: Place) -> dict[str, Any]:
    at = present(at=fields.number(place.query, "before"))
    found = await run(place.request, "session/breakdown", **ref_of(place.agent, place.session), **at)
    lists = [
        ("Results, by tool", "tool", found["results"]),
        ("Tool definitions", "definitions", found["definitions"]),
    ]
    return _shares(found) | {
        "largest": _ranked(found["largest"]),
        "lists": [(title, tone, _ranked(items)) for title, tone, items in lists if items],
        "chart": _chart(found) if len(found["growth"]) > 1 else None,
    }


@route(SESSION + "meter/")
async def meter(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    return show(
        request,
        "context/meter.html",
        _shares(await run(request, "session/breakdown", **ref_of(agent, session))),
    )


def _shares(found: dict[str, Any]) -> dict[str, Any]:
    widths = [100 * part["tokens"] / found["estimated"] for part in found["parts"]]
    parts = [
        {
            **part,
            "label": _PARTS[part["name"]][0],
            "tone": _PARTS[part["name"]][1],
            "x": end - width,
            "width": width,
        }
        for part, width, end in zip(found["parts"], widths, accumulate(widths), strict=True)
    ]
    size, window = found.get("measured") or found["estimated"], found.get("window")
    return {"found": found, "parts": parts, "size": size, "full": window and 100 * size / window}


def _ranked(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    most = max((item["tokens"] for item in items), default=1)
    return [{**item, "width": max(100 * item["tokens"] / most, 2)} for item in items]


def _chart(found: dict[str, Any]) -> dict[str, Any]:
    points = found["growth"]
    peak = max(max(point["estimated"], point.get("measured", 0), 1) for point in points)
    # A window far above the session would flatten it against the axis.
    window: int = found["window"] if 0 < found.get("window", 0) <= 4 * peak else 0
    step = _round_step(max(peak, window) / 4)
    top: int = step * ceil(max(peak, window) / step)
    end: int = points[-1]["index"]

    def x(index: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * index / end, 1)

    def y(tokens: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * tokens / top, 1)

    def path(key: str) -> str:
        return " ".join(f"{x(point['index'])},{y(point[key])}" for point in points if key in point)

    edges = [_LEFT, *((x(a["index"]) + x(b["index"])) / 2 for a, b in pairwise(points)), _RIGHT]
    return {
        "estimated": path("estimated"),
        "area": f"{x(points[0]['index'])},{_BOTTOM} {path('estimated')} {_RIGHT},{_BOTTOM}",
        "measured": path("measured"),
        "levels": [(tokens, y(tokens)) for tokens in range(0, top + 1, step)],
        "turns": [(index, x(index)) for index in range(0, end + 1, _round_step(end / 6))],
        "window": y(window) if window else None,
        "compactions": [x(index) for index in found["compactions"]],
        "here": x(found["at"]) if found["at"] < end else None,
        "columns": [
            {
                **point,
                "left": left,
                "width": right - left,
                "x": x(point["index"]),
                "y": y(point.get("measured", point["estimated"])),
            }
            for point, (left, right) in zip(points[:-1], pairwise(edges), strict=False)
        ],
    }


def _round_step(least: float) -> int:
    """The first of 1, 2, 5, 10, 20 and so on that is as large."""
    power = 10 ** floor(log10(max(least, 1)))
    return int(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least))
