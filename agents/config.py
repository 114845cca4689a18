"""The operator's settings: the environment and `venue.toml`.

Commands, upstream URLs and keys come from here alone, never from a request or an imported file.
"""

import os
import re
import tomllib
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from agents.errors import Refused


def _shaped(pattern: str, expected: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(expected)
        return value

    return AfterValidator(check)


def _target(entry: str) -> str:
    with suppress(ValueError):
        return str(ip_network(entry, strict=False))
    if (named := re.fullmatch(rf"{_HOST}(?::([0-9]+))?", entry)) and int(named[1] or 0) < 2**16:
        return entry
    raise ValueError("give HOST, HOST:PORT or a network such as 10.0.0.0/8")


_BACKSLASH = "write a Windows path in single quotes, since between double ones a backslash is an escape"
_HOST = r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])"

Name = Annotated[
    str, _shaped(r"(?a)[\w.-]{1,48}", "a name may hold only up to 48 letters, digits, ., - and _")
]
Url = Annotated[str, _shaped(r"https?://[^\s/]\S*", "give a URL that starts with http:// or https://")]
Variable = Annotated[
    str,
    _shaped(r"(?a)[A-Za-z_]\w*", "give the name of an environment variable, without $, and not its value"),
]
# TOML reads "C:\tools\new.exe" without complaint, as a path that holds a tab and a newline.
Program = Annotated[str, _shaped(r"[^\x00-\x1f]*", _BACKSLASH)]
Argument = Annotated[str, _shaped(r"(?s)(?!(?:[A-Za-z]:|\.\.?)[\x00-\x1f]).*", _BACKSLASH)]
Host = Annotated[str, _shaped(rf"\*|{_HOST}", "give a host name alone, with no scheme, port or path")]
Origin = Annotated[str, _shaped(rf"https?://{_HOST}(?::[0-9]+)?/?", "give https://HOST, with no path")]
Target = Annotated[str, AfterValidator(_target)]
WireFormat = Literal["openai-chat", "openai-responses", "anthropic"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key in Settings.model_fields and key not in cls.model_fields:
                raise ValueError(f"{key} belongs at the top of the file, above every [section]")
            if key not in cls.model_fields:
                keys = get_close_matches(key.lower(), cls.model_fields, 1) or cls.model_fields
                raise ValueError(f"unknown key {key} (try {', '.join(keys)})")
        return given


class Provider(_Section):
    """`[providers.NAME]`, which agents use as `v/ops/langchain/NAME`."""

    url: Url
    format: WireFormat = "openai-chat"
    key_env: Variable | None = None
    model: str | None = None


class ToolServer(_Section):
    """`[mcp.NAME]`, whose tools are `v/mcp/NAME/TOOL`."""

    command: Program | None = None
    args: list[Argument] = []
    cwd: Program = "."  # Relative to the home folder.
    env: dict[str, str] = {}
    pass_env: list[Variable] = []  # Variables of Venue's own environment that the command also gets.
    url: Url | None = None
    token_env: Variable | None = None
    start_timeout_s: float = Field(30, gt=0)

    @model_validator(mode="after")
    def _one_transport(self) -> "ToolServer":
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        other = {"args", "cwd", "env", "pass_env"} if self.url else {"token_env"}
        if stray := other & self.model_fields_set:
            raise ValueError(f"{min(stray)} goes with {'command' if self.url else 'url'}")
        return self


class Grants(_Section):
    """`[users.NAME]`: what of the operator's that user may use."""

    providers: list[str] = []
    mcp: list[str] = []
    metrics: bool = False


class Http(_Section):
    allow: list[Target] = []  # Private hosts that `http_get` may reach.
    response_mb: int = Field(5, ge=1)


class Limits(_Section):
    body_mb: int = Field(64, ge=1)
    import_mb: int = Field(2048, ge=1)
    calls_per_reply: int = Field(256, ge=1)
    concurrent_jobs: int = Field(2000, ge=1)
    cycles_per_worker: int = Field(1000, ge=1)  # How many a process takes from the queue at once.
    concurrent_model_calls: int = Field(8, ge=1)  # Within one sample or explanation.
    agent_depth: int = Field(4, ge=1)
    sign_in_attempts: int = Field(30, ge=1)  # Bad tokens a minute from one address.


class Settings(_Section):
    name: str = "Venue"
    default_model: str | None = None  # The `llmOperation` of agents that name none.
    public_url: Origin | None = None  # Where others reach this Venue, when a reverse proxy stands before it.
    allowed_hosts: list[Host] = []
    providers: dict[Name, Provider] = {}
    mcp: dict[Name, ToolServer] = {}
    users: dict[Name, Grants] = {}
    http: Http = Http.model_construct()
    limits: Limits = Limits.model_construct()


# What is on the line that TOML refused, and the remedy.
_SLIPS = (
    ("^\\s*```", "delete the Markdown fence"),
    ("[“”‘’]", "use straight quotes, not curly ones"),
    ("[\u00a0\u200b\ufeff]", "retype the line, which holds an invisible character"),
    (r'"[^"]*\\', _BACKSLASH),
    (r"=\s*[^\s\"'\[{]", "put text in quotes"),
)


def home() -> Path:
    return Path(os.environ.get("VENUE_HOME") or platformdirs.user_data_dir("venue")).expanduser().absolute()


@cache
def settings() -> Settings:
    return read(home() / "venue.toml")


def read(path: Path) -> Settings:
    """Errors hold names and reasons only: a value may be a key that was pasted in by mistake."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        return Settings.model_validate(tomllib.loads(text))
    except (FileNotFoundError, NotADirectoryError):
        if (misnamed := path.with_name(f"{path.name}.txt")).exists():
            raise Refused(f"Rename {misnamed} to {path.name}: an editor has added .txt") from None
        return Settings()
    except UnicodeError:
        raise Refused(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise Refused(
            f"Cannot read {path}: {error.strerror}. Check its permissions, or VENUE_HOME."
        ) from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1]
        remedy = next((f": {remedy}" for slip, remedy in _SLIPS if re.search(slip, line)), "")
        raise Refused(f"{path}: {error}{remedy}") from None
    except ValidationError as error:
        raise Refused(f"{path}: {'; '.join(map(_describe, error.errors()))}") from None


def _describe(fault: Any) -> str:
    where = ".".join(str(step) for step in fault["loc"] if step != "[key]")
    reason: str = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "model_type":
        reason = "this should be a [section] of keys"
    return f"{where}: {reason}" if where else reason
