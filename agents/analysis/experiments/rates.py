"""How often something happened, and how sure that figure is."""

from math import sqrt

from typing_extensions import TypedDict

_Z = 1.96  # For 95%.


class Rate(TypedDict):
    count: int
    of: int
    rate: float
    interval: list[float]


def rate(count: int, of: int) -> Rate:
    """With Wilson's interval, which unlike the usual one is sound for few samples and at 0 or 100%."""
    if not of:
        return {"count": 0, "of": 0, "rate": 0.0, "interval": [0.0, 1.0]}
    middle = (count + _Z**2 / 2) / (of + _Z**2)
    reach = _Z * sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    interval = [round(max(0.0, middle - reach), 3), round(min(1.0, middle + reach), 3)]
    return {"count": count, "of": of, "rate": round(count / of, 3), "interval": interval}
