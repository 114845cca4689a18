"""What a model costs and how much it can read, from the list that genai-prices ships. Nothing is fetched."""

from functools import lru_cache
from typing import TYPE_CHECKING

from agents.harness.turns import Tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_LONGEST_NAME = 200


def cost(model: str | None, tokens: Tokens | None) -> float | None:
    """An estimate in US dollars at today's list price, or None if the model or the usage is unknown.

    Price one call at a time and add up: some models charge more for a long prompt.
    """
    if not tokens or not (tokens.keys() & {"input", "output"}) or not (found := _find(model)):
        return None
    from genai_prices import Usage

    provider, info = found
    read, written = tokens.get("cacheRead", 0), tokens.get("cacheWrite", 0)
    input_ = tokens.get("input", 0)
    # Gemini reports thinking only in the total, and bills it as output.
    output = max(tokens.get("output", 0), tokens.get("total", 0) - input_)
    try:
        usage = Usage(
            input_tokens=input_, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
        )
        return float(info.calc_price(usage, provider).total_price)
    except ValueError:  # Counts that contradict each other, such as more cached than sent.
        return None


def context_window(model: str | None) -> int | None:
    found = _find(model)
    return found[1].context_window if found else None


@lru_cache(maxsize=256)
def _find(model: str | None) -> "tuple[Provider, ModelInfo] | None":
    if not model or len(model) > _LONGEST_NAME:
        return None
    from genai_prices.data_snapshot import get_snapshot

    # Gateways put their own name, or the vendor's, before the model's.
    for name in dict.fromkeys((model, model.rpartition("/")[2])):
        try:
            return get_snapshot().find_provider_model(name, None, None, None)
        except LookupError:
            continue
    return None
