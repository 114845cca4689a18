"""Slowing down whoever guesses at tokens."""

import time
from dataclasses import dataclass, field

from agents import config
from agents.errors import Busy

WINDOW_S = 60
_MOST_ADDRESSES = 10_000


@dataclass
class _Window:
    ends: float
    # Each wrong token counts once, so that a stale cookie or a revoked script locks no one out.
    tokens: set[int] = field(default_factory=set)


_windows: dict[str, _Window] = {}  # By address, the oldest first.


def is_guessable(token: str) -> bool:
    """Past the limit such a token is refused even if it is right, or the refusals would tell a guesser which
    one it is. A longer one still works, so that no one who shares its holder's address can shut them out."""
    return len(token) < 32


def check(address: str) -> None:
    window, limit = _windows.get(address), config.settings().limits.sign_in_attempts
    if window and len(window.tokens) >= limit and time.monotonic() < window.ends:
        raise Busy(
            f"{limit} wrong tokens came from this address, which is the limit (limits.sign_in_attempts in"
            " venue.toml). Try again in a minute."
        )


def note_wrong(address: str, token: str) -> None:
    now = time.monotonic()
    while _windows and (len(_windows) > _MOST_ADDRESSES or next(iter(_windows.values())).ends <= now):
        del _windows[next(iter(_windows))]
    _windows.setdefault(address, _Window(now + WINDOW_S)).tokens.add(hash(token))
