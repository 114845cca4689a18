"""Why a model call failed and what to do about it, in words that hold no secret."""

import re
from urllib.parse import urlsplit

from agents import jsontext
from agents.errors import ModelFailed
from agents.formats.wire.events import error_text
from agents.outbound.providers.endpoint import Endpoint

_LONGEST_QUOTE = 600
# Many complaints about a parameter mention the model too, so these words must be next to each other.
_UNKNOWN_MODEL = re.compile(
    r"\bmodels?\b\S*( \S+){0,2} (not (be )?found|(does )?not exist|is required)"
    r"|(unknown|invalid|not a valid|no such|provide a) model|^model: \S+$",
    re.IGNORECASE,
)


def check(endpoint: Endpoint) -> None:
    """Refuse settings that cannot work, before anything is sent."""
    if not address(endpoint):
        raise failure(
            endpoint, "has no valid URL", f"{fix_url(endpoint)}: it starts with http:// or https://"
        )
    if endpoint.lacks_key:
        raise failure(endpoint, "has no API key", _fix_key(endpoint))
    if endpoint.key and not re.fullmatch(r"[!-~]+", endpoint.key):
        raise failure(endpoint, "has a key with a space or a character that no key holds", _fix_key(endpoint))


def address(endpoint: Endpoint) -> str:
    """The server's scheme, host and port, which is the part of a URL that is safe to show."""
    try:
        url = urlsplit(endpoint.url)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        return ""
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}" if valid and endpoint.url.isprintable() else ""


def failure(endpoint: Endpoint, cause: str, fix: str, said: str = "") -> ModelFailed:
    quote = f": {_quote(endpoint, said).rstrip('.')}" if said.strip() else ""
    return ModelFailed(f"The provider {endpoint.name} {cause}{quote}. {fix}.")


def unreachable(endpoint: Endpoint, reason: str) -> ModelFailed:
    fix = f"Start the server. {fix_url(endpoint)}"
    return failure(endpoint, f"cannot be reached at {address(endpoint)}", fix, reason)


def refusal(endpoint: Endpoint, status: int, body: bytes) -> ModelFailed:
    try:
        said = error_text(jsontext.parse(body))
    except jsontext.BadJson:
        said = re.sub(r"<[^<>]*>", " ", body.decode(errors="replace"))
    cause, fix = _explain(endpoint, status, said)
    return failure(endpoint, f"{cause} (HTTP {status})", fix, said)


def _explain(endpoint: Endpoint, status: int, said: str) -> tuple[str, str]:
    if status in (401, 403):
        return "refused the API key" if endpoint.key else "wants an API key", _fix_key(endpoint)
    if status in (402, 429):
        return "is limiting requests", "Wait and try again, or check the account's quota and billing"
    if status >= 500:
        return "failed", "Try again later, or see the server's log"
    if status == 413 or re.search(r"context.(length|size|window)|too long", said):
        return "finds the prompt too long", "Compact the session"
    if status in (400, 404, 422) and _UNKNOWN_MODEL.search(said):
        return "does not know the model", "Set config.model to one that the settings page lists"
    if status in (404, 405) or status < 400:
        return f"has no such route at {address(endpoint)}", fix_url(endpoint)
    return "refused the request", "The next prompt, shown for this provider, has the exact body"


def fix_url(endpoint: Endpoint) -> str:
    setting = endpoint.url_env or f"url under [providers.{endpoint.name}] in venue.toml"
    ending = "comes before /v1" if endpoint.format == "anthropic" else "usually ends in /v1"
    return f"Check {setting}, which {ending}"


def _fix_key(endpoint: Endpoint) -> str:
    # A key that was pasted into `key_env` by mistake must not be shown as a variable's name.
    if endpoint.key_env and re.fullmatch(r"[A-Z][A-Z0-9_]*", endpoint.key_env):
        return f"Set {endpoint.key_env} in Venue's environment and restart it"
    return f"Under [providers.{endpoint.name}] in venue.toml, set key_env to the variable that holds the key"


def _quote(endpoint: Endpoint, said: str) -> str:
    """Servers echo what they were sent, so the key and the secret parts of the URL come out first."""
    url = urlsplit(endpoint.url)
    pieces = [piece for piece in re.split(r"[/?&=]", f"{url.path}?{url.query}") if len(piece) >= 16]
    for secret in filter(None, (endpoint.key, url.password, *pieces)):
        said = said.replace(secret, "[hidden]")
    said = " ".join(jsontext.printable(said).split())
    return said if len(said) <= _LONGEST_QUOTE else f"{said[:_LONGEST_QUOTE]}…"
