"""Where this Venue is served, for links and proxy URLs made outside any request."""

from typing import Any
from urllib.parse import quote, urlencode

from agents import config

USUAL_PORT = 8000

_own: list[str] = []


def announce(url: str) -> None:
    """Called by a process that serves. The file lets commands on the same home find it."""
    _own.append(url)
    (config.home() / "address").write_text(url)


def local() -> str | None:
    """This process's address, else that of the last server started on this home, which may have stopped."""
    path = config.home() / "address"
    return _own[-1] if _own else path.read_text() if path.exists() else None


def url() -> str:
    """As others reach it."""
    return (config.settings().public_url or "").rstrip("/") or local() or f"http://127.0.0.1:{USUAL_PORT}"


def url_for(agent: str, session: str | None = None, rest: str = "", /, **query: Any) -> str:
    """An agent's page, or one of its sessions', or something beneath that."""
    base = f"/agents/{quote(agent, safe='')}/" + (f"sessions/{session}/" if session else "")
    given = urlencode({key: value for key, value in query.items() if value is not None})
    return base + rest + (f"?{given}" if given else "")
