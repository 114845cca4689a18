"""The statistics of a search: where a noisy behaviour stops, and whether it really does."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import exp, lgamma


@dataclass(frozen=True)
class Tally:
    """How many replies showed the behaviour, and how many did not."""

    hits: int = 0
    misses: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.hits + other.hits, self.misses + other.misses)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.hits - other.hits, self.misses - other.misses)

    @property
    def total(self) -> int:
        return self.hits + self.misses

    @property
    def share(self) -> float:
        return self.hits / self.total if self.total else 0.0


# What is supposed before any reply, as if these had been seen.
GOING = Tally(2, 1)
STOPPED = Tally(1, 5)


def posterior(prior: list[float], baseline: Tally, seen: Mapping[int, Tally]) -> list[float]:
    """For each k, the chance that changing the first k parts is the least that stops the behaviour.

    `seen[k]` is what came of changing the first k. The last entry of `prior` stands for "never stops". The
    rates on either side of the step are unknown, so they are integrated out.
    """
    going, stopped = GOING + baseline, sum(seen.values(), STOPPED)
    runs = []
    for last, end in pairwise([-1, *sorted(seen), len(prior) - 1]):
        moved = seen.get(last, Tally())
        going, stopped = going + moved, stopped - moved
        runs.append((prior[last + 1 : end + 1], _log_beta(going) + _log_beta(stopped)))
    top = max(score for _, score in runs)
    weights = [chance * weight for run, score in runs for weight in [exp(score - top)] for chance in run]
    total = sum(weights)
    return [weight / total for weight in weights]


def probes(chances: list[float], count: int) -> list[int]:
    """The values of k to try next. They cut the chances into near-equal shares, where a reply tells most."""
    below = list(accumulate(chances))[:-1]

    def near(share: float) -> int:
        k = min(bisect_left(below, share), len(below) - 1)
        return max(
            {max(k - 1, 0), k}, key=lambda k: below[k] * (1 - below[k]) / (abs(below[k] - share) + 0.1)
        )

    return [near(0.25 + 0.5 * (number + 0.5) / count) for number in range(count)]


def likeliest(chances: list[float]) -> range:
    """The values of k that hold the middle 90% of the chances."""
    below = list(accumulate(chances))
    return range(bisect_left(below, 0.05), bisect_left(below, 0.95) + 1)


def payoff(before: Tally, after: Tally, shown_before: bool, shown_after: bool) -> float:
    """How much one fresh pair of replies multiplies the evidence that a change made a difference.

    It is a bet on the rates seen so far that breaks even at best when there is no difference. So the
    product then reaches E with a chance of at most 1/E, whenever the test stops (the e-value for two
    proportions of Turner, Ly and Grünwald).
    """
    high = (GOING + before).share
    low = min((STOPPED + after).share, high)
    same = (high + low) / 2

    def chance(rate: float, shown: bool) -> float:
        return rate if shown else 1 - rate

    differing = chance(high, shown_before) * chance(low, shown_after)
    return differing / (chance(same, shown_before) * chance(same, shown_after))


def _log_beta(tally: Tally) -> float:
    return lgamma(tally.hits) + lgamma(tally.misses) - lgamma(tally.total)
