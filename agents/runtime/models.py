"""Finding the model that an agent's config names."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from agents import config as operator
from agents.errors import Forbidden, ModelFailed
from agents.formats.wire.fields import as_string, kept
from agents.harness.config import AgentConfig
from agents.harness.profile import Profile
from agents.harness.prompt import Prompt
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn
from agents.harness.world import Model
from agents.models.agents import OPERATOR
from agents.outbound import providers

Script = Callable[[ModelRequest], Turn]

SCRIPTS: dict[str, Script] = {}

# How a response's id starts in each format.
_ID_PREFIXES = {"msg_": "anthropic", "resp_": "openai-responses", "chatcmpl": "openai-chat"}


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


def with_model(profile: Profile, messages: Sequence[Turn]) -> Profile:
    """Settle which provider and model will be asked, so that a preview names the ones that a call would."""
    config, settings, endpoints = profile.config, profile.settings, providers.endpoints()
    if config.is_recorded:
        reply = next((turn for turn in reversed(messages) if turn.get("model")), Turn())
        if recorded := settings.get("model") or reply.get("model"):
            settings = {**settings, "model": recorded}
        if config.llm_operation is None and (model := config.model or recorded):
            format_ = _recorded_format(model, reply if model == recorded else {}, settings)
            if path := _provider_of(model, format_, endpoints):
                config = config.model_copy(update={"llm_operation": path})
                return replace(profile, config=config, settings=settings)
    endpoint = endpoints.get(model_path(config) or "")
    return replace(
        profile, settings=settings | ({"model": endpoint.model} if endpoint and endpoint.model else {})
    )


def _recorded_format(model: str, reply: Turn, settings: dict[str, Any]) -> str:
    response_id = as_string(kept(reply, "response").get("id"))
    clues = [
        *(format_ for prefix, format_ in _ID_PREFIXES.items() if response_id.startswith(prefix)),
        *(["anthropic"] if model.startswith("claude") else []),
        *(part.get("format", "") for part in reply.get("parts", ())),
        *(settings.get("providerOptions", ()) if reply else ()),
    ]
    return next((clue for clue in clues if clue in _ID_PREFIXES.values()), "openai-chat")


def _provider_of(model: str, format_: str, endpoints: dict[str, providers.Endpoint]) -> str | None:
    """One that names this model, else the vendor of this format. None leaves it to `default_model`."""
    named = [path for path, endpoint in endpoints.items() if endpoint.model == model]
    if named:
        return min(named, key=lambda path: endpoints[path].format != format_)
    vendor = providers.VENDORS[format_]
    return None if endpoints[vendor].lacks_key and operator.settings().default_model else vendor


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


async def ready_model(owner: str, config: AgentConfig) -> Model:
    """With its SDK loaded, so that this counts neither as the model's time nor against its timeout."""
    model = model_for(owner, config)
    if isinstance(model, ProviderModel):
        with suppress(ModelFailed):  # The call itself will say so.
            await providers.client_for(model.endpoint)
    return model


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
