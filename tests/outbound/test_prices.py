import pytest

from agents.outbound.prices import context_window, cost

MODEL = "claude-sonnet-4-20250514"


def test_each_token_is_priced_once():
    tokens = {"input": 1000, "output": 50, "total": 1050, "cacheRead": 800, "cacheWrite": 100}
    assert cost(MODEL, tokens) == pytest.approx((100 * 3 + 800 * 0.3 + 100 * 3.75 + 50 * 15) / 1e6)


def test_a_gateways_prefix_is_passed_over():
    assert context_window(f"litellm_proxy/{MODEL}") == 200_000


@pytest.mark.parametrize(
    ("model", "tokens"),
    [("stub", {"input": 1}), (None, {"input": 1}), (MODEL, None), (MODEL, {"input": 1, "cacheRead": 5})],
)
def test_what_is_unknown_has_no_price(model, tokens):
    assert cost(model, tokens) is None
