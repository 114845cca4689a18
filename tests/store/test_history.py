from hypothesis import given
from hypothesis import strategies as st

from agents.store.history import History

SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=5)


def ids(history):
    return [entry_id for first, end in history.spans for entry_id in range(first, end)]


@given(SPANS, SPANS, st.integers(-40, 40), st.integers(-40, 40))
def test_a_history_slices_and_joins_as_a_list_does(first, second, start, stop):
    left, right = (History.of(sorted(span) for span in spans) for spans in (first, second))
    assert ids(left + right) == ids(left) + ids(right)
    assert ids(left[start:stop]) == ids(left)[start:stop]
    assert left.index_of(start) == (ids(left).index(start) if start in ids(left) else None)
