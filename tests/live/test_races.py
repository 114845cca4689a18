"""Whatever arrives at the same instant, each caller gets a result or a refusal, and the agent goes on."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

from tests.live.stage import ECHO, calls

ROUNDS = 300 if os.environ.get("VENUE_SOAK") else 10

CHAT = [{"role": role, "content": role} for role in ("user", "assistant")] * 2
ON_A_SESSION = {
    "agent/chat": {"message": "hi"},
    "agent/message": {"message": "hi"},
    "agent/request": {"input": "hi", "timeout": 0},
    "agent/query": {"message": "hi"},
    "agent/step": {"assistant": calls("test_echo")},
    "agent/context": {},
    "agent/summarise": {},
    "agent/session-read": {},
    "agent/compact-session": {"summary": "Again."},
    "session/uncompact": {},
    "session/fork": {},
    "session/compaction": {},
    "session/findings": {},
    "session/prompt": {},
    "session/export": {},
}


def test_work_that_races_a_deletion_or_a_suspension_is_done_or_refused(live):
    rng = random.Random(0)
    config = {"llmOperation": "v/test/ops/toolllm", "operation": "v/ops/goaltree/chat", "tools": [ECHO]}

    def send(op, given):
        response = live.post("/api/v1/run", {"operation": f"v/ops/{op}", "input": given})
        assert response.status_code < 500, op
        assert "internal error" not in response.text, op

    with ThreadPoolExecutor(8) as pool:
        for _ in range(ROUNDS):
            name = live.agent(**config)
            ref = live.load(CHAT, name)
            live.run("session/compact", **ref, summary="So far.", keep=2)
            ending = rng.choice(
                [("agent/delete-session", ref)] * 3
                + [("agent/suspend", {"agentId": name}), ("agent/delete", {"agentId": name, "remove": True})]
            )
            work = [(op, ref | given) for op, given in rng.sample([*ON_A_SESSION.items()], 7)]
            work.insert(rng.randrange(4), ending)
            list(pool.map(send, *zip(*work, strict=True)))
            if ending[0] == "agent/suspend":
                live.run("agent/resume", agentId=name)
            if ending[0] != "agent/delete":
                assert live.run("agent/chat", agentId=name, message="still there?")["response"]
