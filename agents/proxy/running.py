"""Running a user's command with its SDKs pointed at a proxy."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agents.errors import Refused
from agents.outbound.providers.endpoint import VENDOR_URLS
from agents.proxy import coding_agents, env_files
from agents.runtime.recording.connecting import route_url

# Each variable has a route of its own, so whoever reads it reaches what it named. The SDKs read the
# first two; LangChain and LiteLLM read the others first, if they are set.
ROUTES = {
    "OPENAI_BASE_URL": "openai",
    "ANTHROPIC_BASE_URL": "anthropic",
    "OPENAI_API_BASE": "openai-api-base",
    "ANTHROPIC_API_URL": "anthropic-api-url",
    "ANTHROPIC_API_BASE": "anthropic-api-base",
}
PLACEHOLDER_KEYS = {f"{vendor}_API_KEY": "venue-needs-no-key" for vendor in VENDOR_URLS}


@dataclass(frozen=True)
class Launch:
    command: list[str]
    env: Mapping[str, str]
    folder: Path

    @cached_property
    def _redirect(self) -> coding_agents.Redirect | None:
        return coding_agents.redirect(self.command, self.env, self.folder)

    def for_replay(self) -> "Launch":
        """An SDK will not start without a key. A real one is left alone, for when the replay ends."""
        loaded = env_files.variables(self.command, self.folder)
        keys = {name: key for name, key in PLACEHOLDER_KEYS.items() if name not in loaded}
        return replace(self, env={**keys, **self.env})

    def upstreams(self) -> dict[str, str]:
        """By route, where the calls would have gone without Venue. Refuses where that is in doubt."""
        for variable, path in env_files.variables(self.command, self.folder).items():
            if variable in ROUTES and not self.env.get(variable):
                raise Refused(
                    f"{path} sets {variable} and your shell does not, so your key could reach another"
                    f" provider than the one it is for. Export {variable} and run this again."
                )
        found = {vendor.lower(): url for vendor, url in VENDOR_URLS.items()}
        for variable, route in ROUTES.items():
            if url := self.env.get(variable, "").strip():
                found[route] = _bindable(url, variable)
        if self._redirect:
            found[self._redirect.route] = _bindable(self._redirect.upstream, f"{self.command[0]}'s base URL")
        return found

    def start(self, url: str, key: str, **options: Any) -> subprocess.Popen[bytes]:
        """Run it against the proxy at that URL. The options are Popen's."""
        command, env = self.command, dict(self.env)
        for variable, route in ROUTES.items():
            if variable.endswith("_BASE_URL") or env.get(variable):
                env[variable] = route_url(url, key, route)
        if any(
            name.lower() in ("http_proxy", "all_proxy") for name in env
        ):  # Which cannot reach this machine.
            hosts = (env.get("no_proxy") or env.get("NO_PROXY"), urlsplit(url).hostname)
            env["no_proxy"] = env["NO_PROXY"] = ",".join(filter(None, hosts))
        if self._redirect:
            command = self._redirect.command(route_url(url, key, self._redirect.route))
            env |= self._redirect.env
        try:
            return subprocess.Popen(command, env=env, cwd=self.folder, **options)
        except OSError as error:
            raise Refused(f"Cannot run {command[0]}: {error.strerror}") from None


def _bindable(url: str, source: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise Refused(f"{source} is not an http or https URL")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Refused(f"{source} has a password or a query in it, which may be a key, and Venue stores none")
    return url.rstrip("/")


def stop_group(process: subprocess.Popen[bytes]) -> None:
    """End a process that was started in a session of its own, with whatever it started."""
    if os.name == "posix":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
