import random

import pytest

from agents.harness.conversation import shown
from agents.harness.prompt import Prompt
from agents.harness.request import ModelRequest
from agents.runtime import prompts
from agents.store import conversations, sessions
from agents.store.history import visible
from agents.web.kit.prompt import prompt_view
from tests.support import histories

CALLERS = [None, None, "did:venue:owner", "did:venue:ann", "did:venue:owner:g:bob"]


def broken_history(rng):
    turns = [turn for _ in range(rng.randrange(30)) for turn in histories.history(rng)]
    for turn in turns:
        if turn["role"] == "user" and (caller := rng.choice(CALLERS)):
            turn["caller"] = caller
    if turns and rng.random() < 0.3:
        turns.insert(rng.randrange(len(turns)), {"summary": "So far", "turns": 0})
    return turns


@pytest.mark.parametrize("attributed", [True, False])
def test_a_prompt_read_a_window_at_a_time_is_the_prompt_that_was_sent(agent, attributed):
    for seed in range(40):
        rng = random.Random(seed)
        session = sessions.create(agent)
        sessions.append(session, broken_history(rng))
        history = visible(session)
        stored = conversations.load(session, history, agent.identity if attributed else None)
        grown = stored.add(broken_history(rng)[:70] if seed % 4 == 0 else []).closed()
        messages = [{"role": "system", "content": "Be brief"}, *grown.messages]
        folded = prompts.fold(Prompt(ModelRequest(messages), [], {}, 1), history, stored)

        read, before = [], ""
        while True:
            view = prompt_view(folded, "/more", before)
            assert len(view["raw"]) < 120
            read = view["raw"][1:] + read
            if view["earlier"] <= 0:
                break
            before = view["more"].partition("before=")[2]
        assert read == list(map(shown, messages[1:])), seed
        assert view["earlier"] == 0
