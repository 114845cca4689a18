"""What a person would want to see first in a session. Each check reads the facts of every turn."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NotRequired

from typing_extensions import TypedDict

from agents.analysis.facts import Facts, cache_shortfall, cached

_RUN = 3
_NEAR = 12  # Entries between two calls that count as a repeat.
_SWAMPING = 10_000  # Tokens. A smaller result swamps only a context that it is a third of.


class Finding(TypedDict):
    index: int | None
    rule: str
    message: str
    source: NotRequired[str]  # Where a provider's rule is stated.


def repeated_calls(turns: Sequence[Facts]) -> Iterator[Finding]:
    chains: list[tuple[str, list[int]]] = []
    latest: dict[int, list[int]] = {}
    for index, turn in enumerate(turns):
        if turn.role == "user":
            latest = {}
        for name, digest in turn.calls:
            if digest not in latest or index - latest[digest][-1] > _NEAR:
                latest[digest] = []
                chains.append((name, latest[digest]))
            latest[digest].append(index)
    for name, places in chains:
        if len(places) >= _RUN:
            message = (
                f"{name} is called {len(places)} times with the same arguments, up to turn {places[-1]}."
            )
            yield {"index": places[0], "rule": "repeated-call", "message": message}


def failure_runs(turns: Sequence[Facts]) -> Iterator[Finding]:
    results = ((index, turn) for index, turn in enumerate(turns) if turn.role == "tool")
    for failed, group in groupby(results, lambda result: result[1].failed):
        if failed and len(run := list(group)) >= _RUN:
            tools = ", ".join(list(dict.fromkeys(turn.tool for _, turn in run if turn.tool))[:3])
            message = f"{len(run)} calls fail in a row" + (f" ({tools})" if tools else "")
            yield {
                "index": run[0][0],
                "rule": "failure-run",
                "message": f"{message}, up to turn {run[-1][0]}.",
            }


def large_results(turns: Sequence[Facts]) -> Iterator[Finding]:
    total = sum(turn.tokens for turn in turns)
    least = min(_SWAMPING, max(total // 3, 2000))
    for index, turn in enumerate(turns):
        if turn.tokens >= least and turn.role == "tool":
            message = (
                f"One result of {turn.tool or 'a tool'} takes about {turn.tokens:,} tokens of the context."
            )
            yield {"index": index, "rule": "large-result", "message": message}


def cut_replies(turns: Sequence[Facts]) -> Iterator[Finding]:
    for index, turn in enumerate(turns):
        if turn.cut_off:
            yield {"index": index, "rule": "cut-reply", "message": "This reply stopped at the token limit."}


def cache_misses(turns: Sequence[Facts]) -> Iterator[Finding]:
    earlier = None
    for index, turn in enumerate(turns):
        if turn.role == "summary":  # A miss is then expected.
            earlier = None
        elif turn.usage:
            if cached(earlier) and cache_shortfall(earlier, turn.usage):
                read = turn.usage.get("cacheRead", 0)
                message = f"This call read {read:,} tokens from a cache that held {cached(earlier):,}."
                yield {"index": index, "rule": "cache-miss", "message": message}
            earlier = turn.usage


CHECKS: list[Callable[[Sequence[Facts]], Iterator[Finding]]] = [
    failure_runs,
    repeated_calls,
    large_results,
    cut_replies,
    cache_misses,
]
