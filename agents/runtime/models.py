"""Finding the model that an agent's config names."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agents import config as operator
from agents.errors import Forbidden, ModelFailed
from agents.harness.config import AgentConfig
from agents.harness.prompt import Prompt
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn
from agents.harness.world import Model
from agents.models.agents import OPERATOR
from agents.outbound import providers

Script = Callable[[ModelRequest], Turn]

SCRIPTS: dict[str, Script] = {}


@dataclass(frozen=True)
class ScriptedModel:
    path: str

    async def __call__(self, prompt: Prompt, /) -> Turn:
        return SCRIPTS[self.path](prompt.request)


@dataclass(frozen=True)
class ProviderModel:
    path: str
    endpoint: providers.Endpoint
    timeout_ms: int
    retries: int | None = None
    on_send: Callable[[bytes], Awaitable[None]] | None = None
    on_text: Callable[[str], None] | None = None

    async def __call__(self, prompt: Prompt, /) -> Turn:
        return await providers.complete(
            self.endpoint,
            prompt.request,
            timeout_s=self.timeout_ms / 1000,
            retries=self.retries,
            on_send=self.on_send,
            on_text=self.on_text,
        )


def model_path(config: AgentConfig) -> str | None:
    path = config.llm_operation or operator.settings().default_model
    return path and path.removeprefix("/")


def model_for(owner: str, config: AgentConfig) -> Model:
    path = model_path(config)
    if path is None:
        raise ModelFailed(
            "This agent has no model. Set config.llmOperation, for example to v/ops/langchain/openai,"
            " or set default_model in venue.toml."
        )
    if path in SCRIPTS:
        return ScriptedModel(path)
    return ProviderModel(path, endpoint_for(owner, path), config.model_timeout)


def endpoint_for(user: str, path: str) -> providers.Endpoint:
    """Providers spend the operator's keys, so anyone else needs a grant."""
    endpoints = providers.endpoints()
    if path not in endpoints:
        known = ", ".join([*endpoints, *SCRIPTS])
        raise ModelFailed(f"config.llmOperation {path[:200]} names no model. The models are {known}.")
    endpoint, grants = endpoints[path], operator.settings().users.get(user)
    if user != OPERATOR and not (grants and endpoint.name in grants.providers):
        raise Forbidden(
            f"The operator has not granted {path}: see providers under [users.{user}] in venue.toml"
        )
    return endpoint
