import json

from hypothesis import given
from hypothesis import strategies as st

from agents.analysis.experiments.passages import cut, paragraphs, sentences

WORDS = st.text('aA .!\n\\n"é:', max_size=20)


def test_it_splits_prose():
    text = "Be brief, e.g. one line. Be warm!\r\n- A rule\r\n\r\nThe end"
    assert [text[a:b] for a, b in sentences(text)] == [
        "Be brief, e.g. one line.",
        "Be warm!",
        "- A rule",
        "The end",
    ]
    assert cut(text, paragraphs(text)[:1]) == "The end"


@given(st.dictionaries(WORDS, WORDS | st.lists(WORDS) | st.integers(), min_size=1), st.randoms())
def test_json_keeps_its_keys_whichever_sentences_are_cut(value, seeded):
    text = json.dumps(value)
    spans = [span for span in sentences(text) if seeded.random() < 0.5]
    assert json.loads(cut(text, spans)).keys() == value.keys()
