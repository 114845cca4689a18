import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.analysis.checks.yamltext import BadFile, dump, load

TRICKY = st.sampled_from(
    ["no", "1e5", "null", "2027-01-05", "0o7", "a\n", " a\n\n", "a\r\nb", "<<", "\u2028"]
)
TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=12) | TRICKY
SCALARS = TEXT | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3)
)


@given(VALUES)
def test_what_is_written_is_read_back_exactly(value):
    assert repr(load(dump({"a": value}).encode()).value) == repr({"a": value})


def test_emoji_are_written_as_they_are_and_each_stays_in_its_place():
    value = {"z🙂": "one 🚀\ntwo \ue000\n", "a": ["🦓", "\t🫖"]}
    assert dump(value, sort_keys=True) == 'a:\n- 🦓\n- "\\t🫖"\nz🙂: |\n  one 🚀\n  two \ue000\n'


def test_plain_words_and_dates_stay_text():
    assert load(b"[no, on, 2027-01-05, 010, 1_000, True, 1.5]").value == [
        "no",
        "on",
        "2027-01-05",
        "010",
        "1_000",
        True,
        1.5,
    ]


@pytest.mark.parametrize(
    ("data", "line", "reason"),
    [
        (b"a: 1\nb: 2\na: 3", 3, "a is given twice"),
        (b"a: &x [1]\nb: *x", 2, "aliases"),
        (b"a: 1\nb: !!python/object:os.system ls", 2, "tags"),
        (b"a:\n\tb: 1", 2, "spaces, not tabs"),
        (b"```yaml\na: 1\n```", 1, "Markdown fence"),
        (b"a: 1\nb: caf\xe9", 2, "UTF-8"),
        ("a:\xa01\nb: 2".encode(), 2, "no-break space"),
        (b"a: 1\nb: \x00 text", 2, "not valid YAML"),
        (b"a: 1\n---\nb: 2", 3, "second document"),
        (b"a: " + b"[" * 100_000, 1, "nest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_line(data, line, reason):
    with pytest.raises(BadFile, match=reason) as refusal:
        load(data)
    assert refusal.value.line == line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_rewriting_one_key_keeps_the_rest_of_the_file(encoding, end):
    def saved(middle):
        return f"# é\na:   1  # kept\n{middle}\n\n# also kept\nz: [2]\n".replace("\n", end).encode(encoding)

    assert load(saved("b:\n  old: 1")).with_key("b", {"new": "x\ny"}) == saved("b:\n  new: |-\n    x\n    y")


def test_a_key_can_be_rewritten_in_a_file_written_as_json():
    assert load(load(b'{"a": 1, "b": 2}').with_key("b", 3)).value == {"a": 1, "b": 3}
