import asyncio

import pytest
from django.db import connection

from agents.harness.world import now_ms
from agents.models.cycles import Cycle, Process
from agents.runtime.cycle import LiveCycle
from agents.store import agents, cycles, inbox, leases, sessions, timeline
from agents.store.events import PROCESS
from agents.store.history import history_of


@pytest.fixture
def cycle(agent):
    with agents.locked(agent):
        inbox.add(sessions.create(agent), "message", caller="did:venue:owner", content="hi")
        return cycles.begin(agent, here=True)[0]


def test_a_cycle_is_adopted_once_and_its_last_holder_can_write_no_more(cycle):
    assert cycles.adopt(cycle.pk) is None
    cycles.release([PROCESS], crashed=True)
    adopted, work = cycles.adopt(cycle.pk)
    assert (cycles.adopt(cycle.pk), [item.content for item in work]) == (None, ["hi"])
    cycles.require_held(adopted)
    with pytest.raises(cycles.Lost):
        cycles.require_held(cycle)


def test_a_process_on_another_machine_is_dead_once_it_stops_renewing(db, monkeypatch):
    monkeypatch.setattr(leases, "_back", 0)
    for name, age in (("quick", 0), ("silent", 15_000)):
        Process.objects.create(name=name, renewed=now_ms() - age, takes_cycles=True)
    monkeypatch.setattr(leases, "_renewed", now_ms() - 15_000)
    assert set(leases.living()) == {PROCESS, "quick", "silent"}, "this one could not renew either"
    monkeypatch.setattr(leases, "_renewed", now_ms())
    assert set(leases.living()) == {PROCESS, "quick"}


def test_the_timeline_refers_to_stored_turns_and_gives_them_back(cycle):
    reply = {"role": "assistant", "content": "long " * 1000}
    sessions.append(cycle.session, [{**reply, "ms": 5, "source": "transition"}])
    history = history_of(cycle.session)
    stored = dict(zip(range(*history.spans[0]), history.entries(), strict=True))
    unstored = {"result": {"@result": 1, "calls": "a tool's own words"}}
    detail = {"result": reply["content"], "inferences": [{"reply": reply, "calls": [unstored]}]}
    cycles.close(cycle, cycle.session, detail=timeline.fold(detail, stored))
    kept = Cycle.objects.get()
    assert "long" not in str(kept.detail)
    assert timeline.entry(kept).items() >= detail.items()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's query plans.")
def test_open_cycles_are_found_without_reading_the_timeline(agent):
    for found in (
        cycles.open_cycles(),
        cycles.open_cycles().filter(agent=agent),
        agent.cycles.filter(end=None),
    ):
        assert "one_cycle_at_a_time" in found.explain()


def test_a_cycle_that_keeps_killing_its_process_is_given_up_and_suspends_the_agent(cycle):
    for _ in range(5):
        cycles.release([PROCESS], crashed=True)
        live = LiveCycle(*cycles.adopt(cycle.pk), resumed=True)
    with agents.locked(agent := live.cycle.agent):
        live.end(asyncio.run(live.run()))
    assert (agent.status, "stopped 5 times" in agent.error) == ("SUSPENDED", True)
    assert not (agent.sessions.get().busy or agent.work.exists())
