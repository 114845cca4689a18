"""What a page says about a model before the click that would call it."""

from dataclasses import dataclass

from agents.errors import Refused
from agents.harness.profile import Profile
from agents.harness.turns import Tokens
from agents.models import Agent, Session
from agents.outbound import prices
from agents.runtime.models import SCRIPTS, ProviderModel, model_for, model_path, with_model
from agents.runtime.stage import set_stage

_SHORT_PROMPT = 100_000  # Tokens. No price list charges extra below this.


@dataclass(frozen=True)
class ModelInUse:
    name: str
    problem: str | None = None  # Why it cannot be called.


def model_of(agent: Agent, session: Session | None, profile: Profile) -> ModelInUse:
    if session and "model" not in profile.settings:
        profile = with_model(profile, [{"model": name} for name in session.usage])
    try:
        model = model_for(agent.owner_id, profile.config)
    except Refused as refusal:
        return ModelInUse(
            "no model", str(refusal) if model_path(profile.config) else "This agent has no model."
        )
    if not isinstance(model, ProviderModel):
        return ModelInUse("a scripted model")
    name, endpoint = profile.config.model or profile.settings.get("model"), model.endpoint
    problem = f"{endpoint.key_env} is not set." if endpoint.lacks_key else None
    return ModelInUse(f"{name} at {endpoint.name}" if name else endpoint.name, problem)


async def model_here(agent: Agent, session: Session | None) -> ModelInUse:
    stage = await set_stage(agent, session, change={"tools": []}, with_turns=False)  # No tool server starts.
    return model_of(agent, session, stage.profile)


def model_label(agent: Agent) -> str:
    path = model_path(agent.settings)
    if path in SCRIPTS:
        return "scripted model"
    return agent.settings.model or (path or "").rpartition("/")[2]


def cost_of(session: Session) -> float | None:
    """None unless every model that it used has a price."""
    costs = [_cost_of_total(*used) for used in (*session.usage.items(), *session.side_usage.items())]
    return sum(filter(None, costs)) if costs and None not in costs else None


def _cost_of_total(model: str, tokens: Tokens) -> float | None:
    """Priced as several short calls, or the total would pass for one very long prompt."""
    calls = tokens.get("input", 0) // _SHORT_PROMPT + 1
    share = prices.cost(model, {key: count // calls for key, count in tokens.items()})  # type: ignore[arg-type, operator]
    return None if share is None else share * calls
