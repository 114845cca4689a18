"""What differs between two prompts: settings, tools, the system prompt and messages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.alignment import Words, paired, runs, shared_ends, words
from agents.analysis.facts import role_of
from agents.analysis.lines import clip, spelled_out
from agents.formats.transcript import Setup
from agents.harness.turns import Turn

Part = Literal["setting", "tool", "system", "message"]


class Difference(TypedDict):
    part: Part
    name: str  # A setting's or a tool's name, or a message's role.
    change: Literal["added", "removed", "changed"]
    position: NotRequired[int]  # Of a message in the later prompt, or in the earlier one if it was removed.
    count: NotRequired[int]  # Of a run of removed messages, of which this is the first.
    words: list[Words]


@dataclass(frozen=True)
class Change:
    part: Part
    name: str
    before: str | None
    after: str | None
    position: int | None = None
    count: int = 1
    appended: bool = False  # It comes after all that the earlier prompt held, so it spoils no cache.

    def shown(self, room: int = 3000) -> Difference:
        difference: Difference = {
            "part": self.part,
            "name": clip(self.name, 80),
            "change": "added" if self.before is None else "removed" if self.after is None else "changed",
            "words": words(jsontext.printable(self.before or ""), jsontext.printable(self.after or ""), room),
        }
        if self.position is not None:
            difference["position"] = self.position
        if self.count > 1:
            difference["count"] = self.count
        return difference


def setup_changes(old: Setup, new: Setup) -> Iterator[Change]:
    """In the order in which a provider's cache meets them."""
    yield from _by_name("setting", _flat(old.settings or {}), _flat(new.settings or {}))
    before, after = (
        {
            tool["name"]: {key: value for key, value in tool.items() if key != "raw"}
            for tool in setup.tools or ()
        }
        for setup in (old, new)
    )
    yield from _by_name("tool", before, after)
    orders = [name for name in before if name in after], [name for name in after if name in before]
    if orders[0] != orders[1]:
        yield Change("tool", "(their order)", ", ".join(orders[0]), ", ".join(orders[1]))
    if (old.system or None) != (new.system or None):
        yield Change("system", "system prompt", old.system or None, new.system or None)


def message_changes(old: Sequence[Turn], new: Sequence[Turn], offset: int = 0) -> Iterator[Change]:
    """`offset` counts messages before these that both prompts hold."""
    start, end = shared_ends(old, new)
    left, right = (
        [(role_of(m), spelled_out(m)) for m in side[start : len(side) - end]] for side in (old, new)
    )
    start += offset
    for same, gone, come in runs(left, right):
        if same:
            continue
        if len(gone) > len(come) + 5:  # As after a compaction.
            yield Change("message", left[gone[0]][0], left[gone[0]][1], None, start + gone[0], len(gone))
            gone = range(gone.stop, gone.stop)
        reached = gone.start
        for a, b in paired(gone, come, [left[a][0] for a in gone], [right[b][0] for b in come]):
            if b is not None:
                before = None if a is None else left[a][1]
                appended = a is None and reached == len(left) and end <= 1  # A closing note may move along.
                yield Change("message", right[b][0], before, right[b][1], start + b, appended=appended)
            elif a is not None:
                yield Change("message", left[a][0], left[a][1], None, start + a)
            reached += a is not None


def _by_name(part: Part, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    for name in {**old, **new}:
        before, after = (jsontext.pretty(side[name]) if name in side else None for side in (old, new))
        if before != after:
            yield Change(part, name, before, after)


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    flat = dict(settings)
    for options in (flat.pop("providerOptions", None) or {}).values():
        flat |= options if isinstance(options, dict) else {}
    return flat
