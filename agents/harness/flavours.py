"""The three harnesses, as the few facts in which they differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flavour:
    name: str
    path: str
    max_iterations: int
    controls: tuple[str, ...]  # The control tools that its config may ask for.


LLMAGENT = Flavour("llmagent", "v/ops/llmagent/chat", 30, ("compact",))
GOALTREE = Flavour("goaltree", "v/ops/goaltree/chat", 50, ("compact", "subgoal", "complete", "fail"))
RECORDED = Flavour("recorded", "v/ops/recorded/chat", 30, ())

FLAVOURS = {flavour.path: flavour for flavour in (LLMAGENT, GOALTREE, RECORDED)}
