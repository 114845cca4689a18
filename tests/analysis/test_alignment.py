from hypothesis import given
from hypothesis import strategies as st

from agents.analysis.alignment import runs, words

TEXT = st.text("ab c\n東,", max_size=40)


@given(st.lists(st.integers(0, 3), max_size=200), st.lists(st.integers(0, 3), max_size=200))
def test_runs_cover_both_sides_and_the_same_ones_are_equal(old, new):
    found = runs(old, new)
    assert [old[i] for _, left, _ in found for i in left] == old
    assert [new[i] for _, _, right in found for i in right] == new
    assert all([old[i] for i in left] == [new[i] for i in right] for same, left, right in found if same)


@given(TEXT, TEXT)
def test_the_words_spell_both_texts(old, new):
    pieces = words(old, new)
    assert "".join(piece["text"] for piece in pieces if piece["op"] != "added") == old
    assert "".join(piece["text"] for piece in pieces if piece["op"] != "removed") == new


def test_huge_and_wholly_different_texts_give_a_small_answer_that_says_what_it_skips():
    for old, new in (("x" * 5_000_000, "y" * 5_000_000), ("same one " * 50_000, "same two " * 50_000)):
        pieces = words(old, new)
        assert sum(len(piece["text"]) for piece in pieces) < 4000
        assert "skipped" in [piece["op"] for piece in pieces]
