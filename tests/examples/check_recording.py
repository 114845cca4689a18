"""Run by `make test-examples`, since the frameworks have to be installed first."""

import pytest

from agents import jsontext
from tests.support import examples
from tests.support.programs import Program, calling, finished, recording
from tests.support.provider import Provider


def shop_model(body):
    history = jsontext.dumps(body.get("messages") or body["input"])
    if "Refunded." in history:
        return "Your money is on its way."
    if "kettle" in history:
        return calling("refund", "call_2", order_id="4417", amount=39)
    return calling("look_up_order", order_id="4417")


@pytest.mark.parametrize("name", examples.NAMES)
def test_an_unchanged_program_is_recorded_stopped_answered_and_replayed(venue, name):
    program = Program(venue)
    command = ("--", examples.environment(name), str(examples.FOLDER / name / "agent.py"))
    expected = "Refunding 12.50 for order 4417\nYour money is on its way.\n"
    with Provider(shop_model) as provider:
        program.stop_on("response", tool="refund")
        with recording(program, provider.env, *command) as process:
            assert program.held()["assistant"]["toolCalls"][0]["arguments"]["amount"] == 39
            program.release(assistant=calling("refund", None, order_id="4417", amount=12.5))
            assert finished(process)[:2] == (0, expected)
        ref, turns = program.latest()
        assert [turn["role"] for turn in turns] == ["user", *["assistant", "tool"] * 2, "assistant"]
        assert (turns[3]["source"], program.sessions(), len(provider.requests)) == ("written", 1, 3)

        program.stop_on("off")
        replay = ("--replay", ref["sessionId"], "--allow", "look_up_order")
        with recording(program, provider.env, *replay, *command) as process:
            assert program.held()["tools"] == ["refund"]
            program.release()
            assert finished(process)[:2] == (0, expected)
        assert [turn["source"] for turn in program.turns()[1::2]] == ["replayed"] * 3
        assert len(provider.requests) == 3
