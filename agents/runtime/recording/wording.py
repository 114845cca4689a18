"""Breakpoints and held calls in a sentence, the same on the pages and in the terminal."""

from agents.models.proxy import Breakpoint, Held
from agents.runtime.recording import replay

_CONDITIONS = {
    ("request", "tool"): "it brings a result of {}",
    ("response", "tool"): "it calls {}",
    ("request", "text"): "what it adds holds “{}”",
    ("response", "text"): "it holds “{}”",
    ("request", "error"): "it brings a failed result",
    ("response", "error"): "it is an error",
    ("request", "nth"): "it is a run's call number {}",
    ("response", "nth"): "it is a run's call number {}",
}


def breakpoint(point: Breakpoint) -> str:
    conditions = " and ".join(_CONDITIONS[point.on, name].format(value) for name, value in point.when.items())
    return f"hold a {point.on} when {conditions}" if conditions else f"hold every {point.on}"


def why_held(call: Held) -> str:
    index = call.detail.get("recorded", {}).get("index")
    tools = ", ".join(call.detail.get("tools", ()))
    return {
        replay.UNTIL: f"The replay has reached turn {index}.",
        replay.DIFFERS: f"The replay stopped: this request differs from the one recorded for turn {index}.",
        replay.ENDED: "The replay stopped: the recording has no more replies.",
        replay.TOOL: f"The replay is waiting: the next reply really runs {tools}.",
    }.get(call.reason, f"A {call.on} is held at the breakpoint.")
