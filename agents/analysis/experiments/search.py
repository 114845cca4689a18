"""Finding the parts of a prompt that a noisy behaviour depends on.

A trial changes a set of parts and sees whether the behaviour shows. Changing ever more of an ordered list
must stop it at some part, and Bayesian bisection finds which. If changing that part alone is not enough, it
stays changed while the parts before it are searched, as in delta debugging: that finds causes which each
suffice. A finding is then left in place while the rest is searched again: that finds causes which are
needed together. Nothing is reported until fresh samples confirm it.
"""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from agents.analysis.experiments.evidence import Tally, likeliest, payoff, posterior, probes

P = TypeVar("P", bound=Hashable)

BASELINE = 20  # Replies without the behaviour before it is said not to recur.
RARE = 0.2  # Below this rate, no affordable number of calls tells a cause from chance.

_ENOUGH_HITS = 4
_PROBES = 3  # In a round. More would end sooner and cost more.
_SURE = 0.9
_SURE_OF_NONE = 0.97
_MOST_ROUNDS = 40
_MOST_TOGETHER = 3
_MOST_FINDINGS = 5
_MOST_FAILURES = 3  # Of one trial, before it is taken to be a prompt that the model will not answer.
_FINEST_SPLIT = 16
# Doubled after each confirmation that fails, so where there is no cause the chance of reporting one is at
# most 1/50 + 1/100 + ... = 4%.
_PROOF = 50
_PAIRS = range(6, 31)


class OutOfCalls(Exception):
    """Raised by `ask` when it can make no more calls."""


class _Unanswered(Exception):
    pass


@dataclass(frozen=True)
class Pool(Generic[P]):
    """Parts that are searched together, while all others stay as they are."""

    parts: Sequence[P]
    # Changing everything can bring the behaviour back for another reason: with nothing to go on, a model
    # calls no tool. So if nothing is found up to this pool, end by trying its halves, quarters and so on.
    split: bool = False


@dataclass(frozen=True)
class Finding(Generic[P]):
    """The behaviour stops when all of these parts are changed. The tallies are of fresh samples alone."""

    parts: tuple[P, ...]
    before: Tally
    after: Tally


@dataclass
class Search(Generic[P]):
    # Makes the trials at once, and says of each whether the behaviour showed, or None if the call failed.
    ask: Callable[[list[frozenset[P]]], Awaitable[Sequence[bool | None]]]
    pieces: Callable[[P], Sequence[P]] = lambda part: ()  # The smaller parts within one.
    findings: list[Finding[P]] = field(default_factory=list)
    suspects: Sequence[P] = ()  # Where the search has got to. Unconfirmed.
    stage: str = "measuring"
    rounds: int = 0
    skipped: bool = False  # Some trial never got a reply.
    _seen: dict[frozenset[P], Tally] = field(default_factory=lambda: defaultdict(Tally))
    _failures: Counter[frozenset[P]] = field(default_factory=Counter)
    _proof: float = _PROOF

    @property
    def baseline(self) -> Tally:
        return self._seen[frozenset()]

    async def recurs(self) -> bool:
        """Whether the unchanged prompt shows the behaviour often enough to search."""
        while self.baseline.hits < _ENOUGH_HITS and self.baseline.total < BASELINE:
            await self._try([frozenset()] * min(6, BASELINE - self.baseline.total))
        return self.baseline.share >= RARE

    async def run(self, pools: Sequence[Pool[P]]) -> None:
        barren: list[Pool[P]] = []
        for pool in pools:
            await self._exhaust(pool.parts)
            if pool.split and not self.findings:
                barren.append(pool)
        found = len(self.findings)
        for parts in (parts for pool in barren for parts in _splits(pool.parts)):
            if len(self.findings) == found:
                await self._exhaust(parts)

    async def _exhaust(self, parts: Sequence[P]) -> None:
        left, setbacks = list(parts), 0
        try:
            while left and len(self.findings) < _MOST_FINDINGS and setbacks < _MOST_TOGETHER:
                self.stage = "searching"
                members, stops = await self._smallest_stop(left)
                if not members:
                    break
                confirmed = stops and await self._confirm_narrowest(members)
                setbacks += not confirmed
                # Leaving the members in place gets past a wide, vague dependence as well as past a finding.
                if confirmed or len(members) == _MOST_TOGETHER:
                    left = [part for part in left if part not in members]
        except _Unanswered:
            self.skipped = True
        self.suspects = ()

    async def _smallest_stop(self, parts: Sequence[P]) -> tuple[list[P], bool]:
        """Parts that are all needed to stop the behaviour, and whether they are enough."""
        members: list[P] = []
        while 0 < (k := await self._locate(members, parts, 0.7 if members else 0)) <= len(parts):
            if len(members) == _MOST_TOGETHER:
                break
            members.append(parts[k - 1])
            parts = parts[: k - 1]
        if k == 0:
            for member in members[:-1]:  # Noise can bring in a bystander next to the real cause.
                others = [other for other in members if other != member]
                if await self._locate(others, [member], 0.4) == 0:
                    members = others
        return members, k == 0

    async def _locate(self, fixed: Sequence[P], parts: Sequence[P], enough: float) -> int:
        """The least k for which changing `fixed` and the first k parts stops the behaviour, or else
        `len(parts) + 1`. `enough` is the chance beforehand that `fixed` alone stops it."""
        never = (1 - enough) * (0.1 if enough else 0.4)
        prior = [enough, *[(1 - enough - never) / (len(parts) or 1)] * len(parts), never]

        def trial(k: int) -> frozenset[P]:
            return frozenset([*fixed, *parts[:k]])

        sizes = ((len(changed) - len(fixed), changed) for changed in self._seen if changed)
        tried = {k: changed for k, changed in sizes if 0 <= k <= len(parts) and changed == trial(k)}
        for _ in range(_MOST_ROUNDS):
            chances = posterior(prior, self.baseline, {k: self._seen[t] for k, t in tried.items()})
            best = max(range(len(chances)), key=chances.__getitem__)
            if tried and chances[best] >= (_SURE_OF_NONE if best > len(parts) else _SURE):
                return best
            if not fixed:
                likely = likeliest(chances)
                self.suspects = () if likely[-1] > len(parts) else parts[max(likely[0] - 1, 0) : likely[-1]]
            chosen = probes(chances, 2 if chances[best] > 0.3 else _PROBES)
            await self._try([trial(k) for k in chosen])
            tried |= {k: trial(k) for k in chosen if k or fixed}
        return len(parts) + 1

    async def _confirm_narrowest(self, members: list[P]) -> bool:
        """Narrow each member to the piece of it that matters, and widen again until it is confirmed."""
        candidates = [tuple(members)]
        for position in range(len(members)):
            while pieces := self.pieces((last := candidates[-1])[position]):
                before, after = last[:position], last[position + 1 :]
                k = await self._locate([*before, *after], pieces, 0)
                if not 0 < k <= len(pieces):
                    break
                candidates.append((*before, pieces[k - 1], *after))
        for candidate in reversed(candidates):
            if await self._confirm(candidate):
                return True
        return False

    async def _confirm(self, parts: tuple[P, ...]) -> bool:
        self.stage, self.suspects = "confirming", parts
        changed, before, after, evidence = frozenset(parts), Tally(), Tally(), 1.0
        while before.total < _PAIRS.stop - 1 and evidence > 0.05:
            bets = self.baseline, self._seen[changed]
            shown = await self._try([frozenset(), changed] * 3)
            for first, second in zip(shown[::2], shown[1::2], strict=False):
                if first is not None and second is not None:
                    before, after = before + _tally(first), after + _tally(second)
                    evidence *= payoff(*bets, first, second)
            if evidence >= self._proof and before.total >= _PAIRS.start:
                self.findings.append(Finding(parts, before, after))
                return True
        self._proof *= 2
        return False

    async def _try(self, trials: list[frozenset[P]]) -> Sequence[bool | None]:
        if any(self._failures[t] >= _MOST_FAILURES and not self._seen[t].total for t in trials if t):
            raise _Unanswered
        shown = await self.ask(trials)
        self.rounds += 1
        for changed, outcome in zip(trials, shown, strict=False):
            if outcome is None:
                self._failures[changed] += 1
            else:
                self._seen[changed] += _tally(outcome)
        return shown


def _tally(shown: bool) -> Tally:
    return Tally(int(shown), int(not shown))


def _splits(parts: Sequence[P]) -> Iterator[Sequence[P]]:
    count = 2
    while count <= _FINEST_SPLIT and count < 2 * len(parts):
        yield from (parts[n * len(parts) // count : (n + 1) * len(parts) // count] for n in range(count))
        count *= 2
