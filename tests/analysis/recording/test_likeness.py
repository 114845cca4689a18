import pytest

from agents.analysis.recording.likeness import as_diff, differences, steady
from agents.formats.transcript import Setup


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Today is 2027-01-05.", "Today is 2028-11-30."),
        ("at 2027-01-05T17:29:28.123+00:00", "at 2027-01-06 09:00:00Z"),
        ("Tuesday, January 5, 2027 at 5:29 PM", "Wednesday, March 10, 2027 at 11:02 AM"),
        ("Tue Jan  5 17:29:28 2027", "Wed Jan 13 07:00:01 2027"),
        ("run 1b4e28ba-2fa1-11d2-883f-0016d3cca427", "run 6fa459ea-ee8a-3ca4-894e-db77e160355e"),
        ("see call_Ab3dEf9hIjK", "see toolu_01XyZabcdefg"),
        ({"created_at": 1799170168}, {"created_at": 1799170999}),
    ],
)
def test_dates_and_generated_ids_are_no_difference(one, other):
    assert steady(one) == steady(other)


@pytest.mark.parametrize(
    "value",
    [
        "order 4417",
        "order 7340032000000000123",
        "pay 39.00",
        "call_customer_now",
        "May I?",
        {"amount": 1799170168},
    ],
)
def test_what_a_person_would_notice_stays(value):
    assert steady(value) == value


def result(content, call_id="a"):
    return [{"role": "tool", "id": call_id, "name": "stock", "content": content}]


def test_a_chosen_field_tool_or_part_is_no_difference():
    was = Setup("Be kind.", [], {"model": "a"}), result('{"left": 3, "ms": 12}')
    now = Setup("Be brief.", [], {"model": "b"}), result('{"ms": 40, "left": 3}', "b")
    assert [each.part for each in differences(was, now)] == ["system", "settings", "message 1"]
    assert not list(differences(was, now, ["system", "model", "ms"]))
    assert not list(differences(was, now, ["system", "settings", "stock"]))
    assert (
        as_diff(list(differences(was, now, ["settings", "messages"]))) == "@@ system\n-Be kind.\n+Be brief."
    )


def test_what_a_log_does_not_say_is_no_difference_but_a_missing_message_is():
    now = Setup("Be brief.", [], {"model": "b"}), result("x")
    assert not list(differences((Setup(), result("x")), now))
    assert [each.part for each in differences((Setup(), result("x") * 2), now)] == ["message 2"]
