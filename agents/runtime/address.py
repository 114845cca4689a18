"""Where this Venue is served, for links and proxy URLs made outside any request."""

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
