"""Replies grouped by what they do: first by the tools that they call, then by arguments or wording."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from agents import jsontext
from agents.analysis.experiments.rates import Rate, rate
from agents.harness.turns import Turn, text_of

Key = TypeVar("Key", bound=Hashable)


class Form(Rate):
    """Replies with the same arguments, or with the same words if they call nothing."""

    replies: list[int]  # Positions in the sample's `replies`.


class Group(Rate):
    tools: list[str]  # Empty for replies in text alone.
    cutOff: bool  # They reached the token limit, so what they would have done is unknown.
    forms: list[Form]


def grouped(replies: Mapping[int, Turn]) -> list[Group]:
    """The most frequent first."""
    groups: list[Group] = []
    for (tools, cut_off), members in _partition(replies, lambda number: _action(replies[number])):
        forms: list[Form] = [
            {**rate(len(same), len(replies)), "replies": same}
            for _, same in _partition(members, lambda number: form_of(replies[number]))
        ]
        share = rate(len(members), len(replies))
        groups.append({"tools": list(tools), "cutOff": cut_off, **share, "forms": forms})
    return groups


def _partition(numbers: Iterable[int], key: Callable[[int], Key]) -> list[tuple[Key, list[int]]]:
    parts = defaultdict(list)
    for number in numbers:
        parts[key(number)].append(number)
    return sorted(parts.items(), key=lambda part: -len(part[1]))


def _action(reply: Turn) -> tuple[tuple[str, ...], bool]:
    names = sorted(call["name"] for call in reply.get("toolCalls", ()))
    return tuple(names), reply.get("finishReason") == "length"


def form_of(reply: Turn) -> Hashable:
    calls = sorted(jsontext.canonical([c["name"], c["arguments"]]) for c in reply.get("toolCalls", ()))
    return tuple(calls) or " ".join(text_of(reply).casefold().split()).rstrip(".!")
