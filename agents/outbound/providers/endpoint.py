"""Where the operator's models are, and the key for each."""

import os
from dataclasses import dataclass, field, replace

from agents import config
from agents.formats.wire import CODECS, Written
from agents.harness.request import ModelRequest

PREFIX = "v/ops/langchain/"
VENDOR_URLS = {"OPENAI": "https://api.openai.com/v1", "ANTHROPIC": "https://api.anthropic.com"}

_BUILT_IN = (
    ("openai", "openai-chat", "OPENAI"),
    ("openai-responses", "openai-responses", "OPENAI"),
    ("anthropic", "anthropic", "ANTHROPIC"),
)
VENDORS = {format_: PREFIX + name for name, format_, _ in _BUILT_IN}  # The built-in path for each format.


@dataclass(frozen=True)
class Endpoint:
    name: str
    format: str
    url: str = field(repr=False)  # A gateway's URL may hold a key too.
    key: str | None = field(default=None, repr=False)
    model: str | None = None  # For agents that name none.
    key_env: str | None = None  # The variable that should hold the key.
    url_env: str | None = None  # None when the URL comes from venue.toml.

    @property
    def lacks_key(self) -> bool:
        """A server at a URL of the operator's own may need none, unless venue.toml names a variable."""
        needs_key = self.url in VENDOR_URLS.values() or (self.key_env and not self.url_env)
        return bool(needs_key) and not self.key

    def write_request(self, request: ModelRequest) -> Written:
        """What `complete` sends for this request."""
        if self.model and not request.settings.get("model"):
            request = replace(request, settings={**request.settings, "model": self.model})
        return CODECS[self.format].write_request(request)


def endpoints() -> dict[str, Endpoint]:
    """By operation path. An entry in venue.toml replaces the built-in one of its name."""
    found = [_built_in(*entry) for entry in _BUILT_IN]
    for name, provider in config.settings().providers.items():
        key = _variable(provider.key_env) if provider.key_env else None
        url = provider.url.strip().rstrip("/")
        found.append(Endpoint(name, provider.format, url, key, provider.model, provider.key_env))
    return {PREFIX + endpoint.name: endpoint for endpoint in found}


def _built_in(name: str, format_: str, vendor: str) -> Endpoint:
    key_env, url_env = f"{vendor}_API_KEY", f"{vendor}_BASE_URL"
    key = _variable(key_env) or (_variable("ANTHROPIC_AUTH_TOKEN") if vendor == "ANTHROPIC" else None)
    url = (_variable(url_env) or VENDOR_URLS[vendor]).rstrip("/")
    return Endpoint(name, format_, url, key, None, key_env, url_env)


def _variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None
