"""Codex and Claude Code, which take their base URL from files of their own rather than from the shell."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents import jsontext
from agents.errors import Refused
from agents.formats.wire.fields import Json, as_object
from agents.harness.config import merge
from agents.outbound.providers.endpoint import VENDOR_URLS

Env = Mapping[str, str]


@dataclass(frozen=True)
class Redirect:
    """A route of the agent's own, where it led before, and the command that takes it."""

    route: str
    upstream: str
    command: Callable[[str], list[str]]  # Given the route's base URL.
    env: dict[str, str] = field(default_factory=dict)


def redirect(command: list[str], env: Env, folder: Path) -> Redirect | None:
    known = {"codex": _codex, "claude": _claude_code}.get(Path(command[0]).stem)
    return known(command, env, folder) if known else None


def _codex(command: list[str], env: Env, folder: Path) -> Redirect:
    home = Path(env.get("CODEX_HOME") or Path.home() / ".codex")
    settings = merge(_read(Path("/etc/codex/config.toml")), _read(home / "config.toml"))
    if profile := next((value for _, value in _options(command, "-p", "--profile")), settings.get("profile")):
        settings = merge(settings, as_object(as_object(settings.get("profiles")).get(profile)))
        settings = merge(settings, _read(home / f"{profile}.config.toml"))
    place = 1
    for place, override in _options(command, "-c", "--config"):  # noqa: B007 (ours goes after the last)
        settings = merge(settings, _override(override))

    provider = settings.get("model_provider", "openai")
    if provider == "openai":
        key, url = "openai_base_url", settings.get("openai_base_url")
        saved = _read(home / "auth.json")
        if saved.get("tokens") and not (saved.get("OPENAI_API_KEY") or env.get("CODEX_API_KEY")):
            raise Refused("Codex is signed in with ChatGPT, which cannot be recorded. Give it an API key.")
        # A key that Codex saved was never meant for a URL in the shell, which it does not read.
        url = url or (not saved and env.get("OPENAI_BASE_URL")) or VENDOR_URLS["OPENAI"]
    else:
        key = f"model_providers.{provider}.base_url"
        url = as_object(as_object(settings.get("model_providers")).get(provider)).get("base_url")
        if not url:
            raise Refused(f"Codex's provider {provider} has no base_url in {home / 'config.toml'}")
    return Redirect(
        "openai-codex", str(url), lambda base: [*command[:place], "-c", f'{key}="{base}"', *command[place:]]
    )


def _override(text: str) -> Json:
    key, _, value = text.partition("=")
    try:
        nested: Any = tomllib.loads(f"value={value}")["value"]
    except tomllib.TOMLDecodeError:
        nested = value.strip()
    for name in reversed(key.strip().split(".")):
        nested = {name: nested}
    return as_object(nested)


def _claude_code(command: list[str], env: Env, folder: Path) -> Redirect:
    variable = "ANTHROPIC_BASE_URL"
    home = Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    own = as_object(_read(home / "settings.json").get("env"))
    named = own.get(variable)
    for path in (folder / ".claude" / name for name in ("settings.json", "settings.local.json")):
        url = as_object(_read(path).get("env")).get(variable)
        # Claude Code asks before it trusts a project's settings, so Venue must not take them on trust.
        if url and url not in (own.get(variable), env.get(variable)):
            raise Refused(f"{path} sets {variable}. If your key may go there, export it and run this again.")
        named = url or named
    for _, given in _options(command, "--settings"):
        if named or variable in (given if given.startswith("{") else str(_read(folder / given))):
            raise Refused(f"To be recorded with --settings, Claude Code needs {variable} in the shell alone")

    def with_settings(base: str) -> list[str]:
        flags = ["--settings", jsontext.dumps({"env": {variable: base}})] if named else []
        return [command[0], *flags, *command[1:]]

    upstream = str(named or env.get(variable) or VENDOR_URLS["ANTHROPIC"])
    # It turns tool search off for any host but Anthropic's, which would change the very prompt in question.
    search = upstream.rstrip("/") == VENDOR_URLS["ANTHROPIC"] and "ENABLE_TOOL_SEARCH" not in env
    route = "anthropic-claude" if named else "anthropic"
    return Redirect(route, upstream, with_settings, {"ENABLE_TOOL_SEARCH": "true"} if search else {})


def _options(command: list[str], *names: str) -> list[tuple[int, str]]:
    """Each value that the option is given, with the position after it."""
    words = command[: command.index("--")] if "--" in command else command
    found = []
    for position, word in enumerate(words, 1):
        name, joined, value = word.partition("=")
        if name in names and (joined or position < len(words)):
            found.append((position, value) if joined else (position + 1, words[position]))
    return found


def _read(path: Path) -> Json:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text) if path.suffix == ".toml" else as_object(jsontext.parse(text or "{}"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, Refused) as error:
        raise Refused(f"Cannot tell from {path} where this command's key is meant to go: {error}") from None
