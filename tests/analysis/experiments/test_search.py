import asyncio
import statistics

import pytest

from agents.analysis.experiments.evidence import Tally, payoff
from agents.analysis.experiments.search import Pool, Search
from tests.support.planted import explained


@pytest.mark.parametrize(("parts", "seeds", "calls"), [(64, 200, 60), (512, 40, 80)])
def test_it_finds_one_noisy_cause_in_few_calls(parts, seeds, calls):
    runs = explained("one cause", parts, range(seeds))
    assert statistics.mean(set(run.named[:1]) == run.planted for run in runs) >= 0.95
    assert statistics.median(run.calls for run in runs) <= calls


@pytest.mark.parametrize("kind", ["either of two", "both of two", "an absence"])
def test_it_names_every_cause_and_no_other(kind):
    runs = explained(kind, 64, range(100))
    assert statistics.mean(set(run.named) == run.planted for run in runs) >= 0.9
    assert statistics.mean(set(run.named) <= run.planted for run in runs) >= 0.98


@pytest.mark.parametrize("rate", [0.9, 0.5, 0.25])
@pytest.mark.slow
def test_it_rarely_reports_a_cause_where_there_is_none(rate):
    runs = explained("no cause", 64, range(100), rates=(rate, rate))
    assert statistics.mean(bool(run.named) for run in runs) <= 0.04


@pytest.mark.parametrize("rate", [0.05, 0.3, 0.5, 0.95])
@pytest.mark.parametrize("seen", [(Tally(9, 1), Tally(0, 6)), (Tally(2, 9), Tally(9, 0)), (Tally(), Tally())])
def test_evidence_cannot_be_expected_to_grow_when_a_change_makes_no_difference(rate, seen):
    chance = {True: rate, False: 1 - rate}
    expected = sum(chance[a] * chance[b] * payoff(*seen, a, b) for a in chance for b in chance)
    assert expected <= 1 + 1e-9


def searched(model, parts):
    async def ask(trials):
        return [model(changed) for changed in trials]

    async def run():
        assert await search.recurs()
        await search.run([Pool(range(parts), split=True)])

    search = Search(ask)
    asyncio.run(run())
    return search


def test_it_finds_a_cause_that_shows_only_while_another_part_is_there():
    search = searched(lambda changed: 40 not in changed or 44 in changed, 64)
    assert [finding.parts for finding in search.findings] == [(40,)]


def test_a_vague_dependence_on_many_parts_does_not_hide_a_real_cause():
    search = searched(lambda changed: 50 not in changed and not changed >= set(range(8)), 64)
    assert [finding.parts for finding in search.findings] == [(50,)]


def test_it_goes_around_a_trial_that_never_gets_a_reply():
    search = searched(lambda changed: None if len(changed) > 40 else 5 not in changed, 64)
    assert search.skipped and [finding.parts for finding in search.findings] == [(5,)]
