import pytest

from agents.analysis.checks.shape import read_check
from agents.analysis.checks.snapshot import Seen, differences, expectation
from agents.harness.request import ModelRequest

HISTORY = [
    {"role": ("user", "assistant")[n % 2], "content": "Again" if n % 2 else f"Say {n}"} for n in range(6)
]


def seen(history=HISTORY, result="{}", required="name"):
    tool = {"name": "look", "description": "", "parameters": {"properties": {required: {}}}}
    calls = [{"name": "look", "arguments": {}, "failed": False, "result": result}]
    return Seen(ModelRequest([*history, {"role": "tool", "content": result}], [tool]), calls, "continues")


def differs(before, after, **more):
    check = read_check({"agent": "a", "history": HISTORY, "reply": "Hi", **more})
    return "\n".join(differences(check, after, expectation(check, before)))


def test_the_history_is_not_repeated_in_what_is_expected():
    check = read_check({"agent": "a", "history": HISTORY, "reply": "Hi"})
    assert expectation(check, seen())["prompt"]["messages"] == ["history 0 to 5", {"tool": {}}]


@pytest.mark.parametrize(
    "sent", [HISTORY[2:], HISTORY[::-1], HISTORY + HISTORY[:1], HISTORY[:3] + HISTORY[4:]]
)
def test_trimming_reordering_or_repeating_the_history_is_a_difference(sent):
    assert "expect.prompt.messages" in differs(seen(), seen(sent))


def test_dates_and_ids_are_no_difference_but_numbers_are():
    before = seen(result='{"at": "2026-01-02T03:04:05Z", "id": "call_a1b2c3d4e5", "order": 4417}')
    assert not differs(
        before, seen(result='{"order": 4417, "id": "call_z9y8x7w6v5", "at": "2031-11-12T13:14:15Z"}')
    )
    assert "+    order: 4418" in differs(seen(result='{"order": 4417}'), seen(result='{"order": 4418}'))


def test_ignoring_applies_to_data_and_never_to_a_schema():
    ignore = {"fields": ["name", "system", "calls"], "patterns": [r"\d+ ms"]}
    before = seen(result='{"name": "a", "note": "took 5 ms"}')
    assert not differs(before, seen(result='{"name": "b", "note": "took 71 ms"}'), ignore=ignore)
    assert "expect.prompt.tools" in differs(seen(), seen(required="system"), ignore=ignore)
