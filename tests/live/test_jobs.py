from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live.stage import ECHO, Held, calls
from tests.support.provider import failing
from tests.support.server import Refusal, Server


def keyed(client, key, op, /, route="run", **given):
    body = {"operation": f"v/ops/{op}", "input": given}
    return client.post(f"/api/v1/{route}", body, headers={"Idempotency-Key": key})


def test_a_key_runs_a_step_once_through_any_route(cast, live):
    bob = cast(tools=["v/ops/covia/append"])
    given = {"agentId": bob.name, "assistant": calls("covia_append", path=f"w/{bob.name}", value=1)}
    first = keyed(live, bob.name, "agent/step", **given).json()
    typed = live.post("/api/v1/ops/agent/step", given, headers={"Idempotency-Key": bob.name}).json()
    job = keyed(live, bob.name, "agent/step", route="invoke", **given).json()
    assert first == typed == job["output"]
    assert live.run("covia/read", path=f"w/{bob.name}")["value"] == [1]


def test_repeats_that_race_share_one_chat(cast, live):
    bob = cast(held := Held())
    with ThreadPoolExecutor() as pool:
        sent = [
            pool.submit(keyed, live, bob.name, "agent/chat", agentId=bob.name, message="hi") for _ in range(5)
        ]
        held.reached()
        held.release()
    assert len({future.result().text for future in sent}) == 1
    assert (sent[0].result().json()["response"], len(bob.requests)) == ("late", 1)


def test_a_key_delivers_a_message_once(cast, live):
    bob = cast()
    first, second = (keyed(live, bob.name, "agent/message", agentId=bob.name, message="hi") for _ in range(2))
    assert first.json() == second.json()
    assert bob.settled()["timelineLength"] == 1


def test_a_key_repeats_a_failure_but_is_not_used_up_by_a_refusal(cast, live):
    bob = cast(failing(400, "Out of cheese"))
    assert keyed(live, bob.name, "agent/query", agentId=bob.name).status_code == 400
    for _ in range(2):
        assert (
            "cheese" in keyed(live, bob.name, "agent/query", agentId=bob.name, message="hi").json()["error"]
        )
    assert len(bob.requests) == 1


def test_a_key_belongs_to_one_request_and_one_user(live):
    assert keyed(live, "mine", "covia/write", path="w/k", value=1).json() == {"existed": False}
    assert keyed(live, "mine", "covia/write", path="w/k", value=2).status_code == 409
    assert keyed(live.user(), "mine", "covia/write", path="w/k", value=2).json() == {"existed": False}
    assert "Idempotency-Key" in keyed(live, "k" * 256, "agent/list").json()["error"]


def test_past_the_limit_jobs_and_messages_are_refused_until_there_is_room(tmp_path):
    with Server(tmp_path, toml="[limits]\nconcurrent_jobs = 2") as venue:
        name = venue.agent()
        venue.run("agent/suspend", agentId=name)
        jobs = [venue.invoke("v/test/ops/delay", wait=False, delay=60_000, operation=ECHO) for _ in range(2)]
        for _ in range(2):
            venue.run("agent/message", agentId=name, message="hi")
        for op, given in (("agent/message", {"message": "hi"}), ("agent/step", {"assistant": "hi"})):
            with pytest.raises(Refusal, match="concurrent_jobs") as refused:
                venue.run(op, agentId=name, **given)
            assert refused.value.status == 429
        venue.http.put(f"/api/v1/jobs/{jobs[0]['id']}/cancel")
        assert venue.run("agent/step", agentId=name, assistant="hi")["done"]
