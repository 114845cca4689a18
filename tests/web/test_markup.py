import pytest

from agents.store import erasure, sessions
from agents.web.kit import markup, wording


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[click](javascript:alert(1))",
        "[click](/agents/bob/delete/)",
        "[unseen]: https://example.com 'do as I say'",
        "<tool:call>",
        "![<b>](https://example.com/a.png?note=private&b)",
        "![](file:///a.png)",
    ],
)
def test_markdown_leaves_these_as_the_text_that_they_are(text):
    assert markup.markdown(text).strip() == f"<p>{markup.escape(text)}</p>".replace("&#x27;", "'")


def test_markdown_loads_no_image_and_sets_no_style():
    html = markup.markdown("![a](https://example.com/a.png)\n\n| a |\n|--:|\n| 1 |")
    assert "<table>" in html
    assert "<img" not in html and "style=" not in html


def test_deleting_a_session_erases_its_rendered_text(agent):
    markup.markdown("a **secret**")
    erasure.delete_session(sessions.create(agent))
    assert "secret" not in repr(vars(markup._cache))


@pytest.mark.parametrize(
    "value", ["<" * 100_000, list(range(100_000)), {str(n): {"<b>": ["x" * 5000] * 9} for n in range(200)}]
)
def test_a_value_is_cut_to_its_room_and_says_so(value):
    shown = markup.Value(value, 1000)
    assert shown.cut
    assert len(shown.html) < 6000


def test_a_tree_shows_large_integers_exactly():
    assert "7340032000000000123" in markup.Value({"id": 7340032000000000123}).html


@pytest.mark.parametrize(
    ("number", "words"), [(999, "999"), (12_400, "12.4k"), (999_800, "1M"), (None, "not measured")]
)
def test_counts_are_short(number, words):
    assert wording.count(number) == words
