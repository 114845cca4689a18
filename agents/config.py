"""The operator's settings: the environment and `venue.toml`.

Commands, upstream URLs and keys come from here alone, never from a request or an imported file.
"""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from agents.errors import Refused


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Provider(_Section):
    """`[providers.NAME]`, which agents use as `v/ops/langchain/NAME`."""

    url: str
    format: Literal["openai-chat", "openai-responses", "anthropic"] = "openai-chat"
    key_env: str | None = None
    model: str | None = None


class ToolServer(_Section):
    """`[mcp.NAME]`, whose tools are `v/mcp/NAME/TOOL`."""

    command: str | None = None
    args: list[str] = []
    cwd: str = "."  # Relative to the home folder.
    env: dict[str, str] = {}
    pass_env: list[str] = []  # Variables of Venue's own environment that the command also gets.
    url: str | None = None
    token_env: str | None = None
    start_timeout_s: float = Field(30, gt=0)

    @model_validator(mode="after")
    def _one_transport(self) -> "ToolServer":
        if (self.command is None) == (self.url is None):
            raise ValueError("give either command or url")
        return self


class Grants(_Section):
    """`[users.NAME]`: which of the operator's providers and tool servers that user may use."""

    providers: list[str] = []
    mcp: list[str] = []


class Http(_Section):
    allow: list[str] = []  # Private hosts that `http_get` may reach.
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
    allowed_hosts: list[str] = []
    providers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,48}$")], Provider] = {}
    mcp: dict[str, ToolServer] = {}
    users: dict[str, Grants] = {}
    http: Http = Http()
    limits: Limits = Limits()


def home() -> Path:
    return Path(os.environ.get("VENUE_HOME") or platformdirs.user_data_dir("venue")).expanduser().absolute()


@cache
def settings() -> Settings:
    path = home() / "venue.toml"
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return Settings()
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise Refused(f"{path}: {error}") from None
    except ValidationError as error:
        # Only names and reasons: a value may be a key that was pasted in by mistake.
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise Refused(f"{path}: {'; '.join(faults)}") from None
