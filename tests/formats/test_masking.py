import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.formats.writers.masking import Mask

FILLER = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        *(
            (f"use {start}{FILLER}.", "use [key-1].")
            for start in ("sk-ant-api03-", "ghp_", "hf_", "AIza", "xoxb-")
        ),
        ("id AKIA" + "ABCD1234" * 2, "id [key-1]"),
        (f"eyJ{FILLER}.{FILLER}.{FILLER} ok", "[key-1] ok"),
        (f"-H 'Authorization: Bearer {FILLER}'", "-H 'Authorization: Bearer [key-1]'"),
        ("postgres://app:hunter2@db/shop", "postgres://app:[key-1]@db/shop"),
        ("DB_PASSWORD=hunter22\nPORT=80", "DB_PASSWORD=[key-1]\nPORT=80"),
        ("PGPASSWORD=swordfish psql", "PGPASSWORD=[key-1] psql"),
        (f"AZURE_OPENAI_KEY={FILLER}", "AZURE_OPENAI_KEY=[key-1]"),
        ("login --password swordfish -v", "login --password [key-1] -v"),
        ("curl -u ann:swordfish x", "curl -u ann:[key-1] x"),
        (f"Authorization: Token {FILLER}", "Authorization: Token [key-1]"),
        ("Cookie: a=1; sid=abcdef\nok", "Cookie: [key-1]\nok"),
        (f"/map?key={FILLER}&z=1", "/map?key=[key-1]&z=1"),
        ("secret    = 'abcdefgh'", "secret    = '[key-1]'"),
        ('{\\"password\\": \\"it\'s a horse\\"}', '{\\"password\\": \\"[key-1]\\"}'),
        ('{"api_key": "abcdefgh"}', '{"api_key": "[key-1]"}'),
        ("a -----BEGIN RSA PRIVATE KEY-----\nxx\n-----END RSA PRIVATE KEY----- b", "a [key-1] b"),
        (f'"first\\nsk-{FILLER}"', '"first\\n[key-1]"'),
        ('"to:\\nann.o\'neil+x@mail.example.org."', '"to:\\n[email-1]."'),
        ("?to=ann%40example.org&x=1", "?to=[email-1]&x=1"),
        ("连络ann@example.org和'bo@example.org'", "连络[email-1]和'[email-2]'"),
        (FILLER * 8, "[encoded]"),
    ],
)
def test_a_secret_is_replaced(text, masked):
    assert Mask().text(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        *("a task-force-of-twenty-people", "token = next_token", "max_tokens=100000", "react@18.2.0"),
        *('ask("Password: ", "again")', "API_TOKEN=$FROM_VAULT", "x" * 999),
    ],
)
def test_ordinary_text_stays(text):
    assert Mask().text(text) == text


def test_equal_secrets_stay_equal_and_are_counted():
    mask = Mask()
    assert mask.value({"a@b.org": ["a@b.org", "c@d.org"], "password": "pw"}) == {
        "[email-1]": ["[email-1]", "[email-2]"],
        "password": "[key-1]",
    }
    assert [(row["was"], row["count"]) for row in mask.replaced] == [("a@b.org", 2), ("c@d.org", 1), ("…", 1)]


def test_a_key_that_was_named_once_is_found_wherever_else_it_stands():
    mask = Mask()
    said = ["try\\n#my pass 1", "a string", {"password": "#my pass 1", "secret": "string", "passwd": 1234}]
    mask.value(said)
    assert mask.learn()
    assert mask.value(said) == [
        "try\\n[key-1]",
        "a string",
        {"password": "[key-1]", "secret": "[key-2]", "passwd": "[key-3]"},
    ]
    assert [row["count"] for row in mask.replaced] == [2, 1, 1]


def test_a_chosen_string_never_changes_a_turns_shape():
    call = {"id": "c", "name": "find", "arguments": {"user": 4417}}
    turn = {"role": "user", "content": "user 4417", "ts": 4417, "toolCalls": [call]}
    assert Mask(["user", "4417", "content", "masked"]).record(turn) == {
        **turn,
        "content": "[masked-1] [masked-2]",
        "toolCalls": [{**call, "arguments": {"[masked-1]": "[masked-2]"}}],
    }


def test_a_chosen_string_is_found_across_a_line_break():
    assert Mask(["Ann Lee"]).text("Dear ann\n  lee,") == "Dear [masked-1],"


def test_overlapping_secrets_go_together():
    assert Mask(["org (Ann)"]).text("ann@example.org (Ann) wrote") == "[email-1] wrote"


@given(st.text('é"\\\n 😀q', max_size=5), st.booleans(), st.integers(0, 2))
def test_a_chosen_string_is_found_inside_json_text(middle, is_ascii, depth):
    text = secret = f"Z{middle}Z"
    for _ in range(depth):
        text = json.dumps({"note": text}, ensure_ascii=is_ascii)
    assert "Z" not in Mask([secret]).text(text)


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a@", "eyJ", "sk-", "token=", "://a:", "bearer ", "-----BEGIN ", "SG."]
)
def test_a_long_run_of_near_misses_is_read_in_one_pass(unit):
    text = unit * 30_000 + " @ key"
    assert Mask().text(text).endswith(" @ key")
