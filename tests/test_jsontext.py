import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import jsontext

TEXT = st.text(st.sampled_from('a"\\\0é\u2028🙂\ud83d'))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=10,
)


@given(VALUES)
def test_every_value_survives_as_strict_utf8_with_its_key_order(value):
    assert json.dumps(jsontext.parse(jsontext.encode(value).decode())) == json.dumps(value)


def test_nesting_is_refused_only_past_the_limit():
    def nested(depth):
        return "[" * depth + "]" * depth

    assert jsontext.dumps(jsontext.parse(nested(jsontext.MAX_DEPTH))) == nested(jsontext.MAX_DEPTH)
    for depth in (jsontext.MAX_DEPTH + 1, 100_000):
        with pytest.raises(jsontext.BadJson, match="nested"):
            jsontext.parse(nested(depth))
