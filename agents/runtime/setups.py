"""What a prompt holds besides a session's turns, found without loading those turns."""

from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.harness.frame import Frame
from agents.harness.loop import next_prompt
from agents.harness.turns import text_of
from agents.models import Session
from agents.outbound import providers
from agents.runtime.call import Call
from agents.runtime.models import model_path
from agents.runtime.stage import set_stage
from agents.runtime.toolbox import Toolbox


async def setup_at(call: Call, at: int | None = None) -> Setup:
    """For a recorded session it is what held at that index; for a live agent, what its config gives now."""
    stage = await set_stage(call.agent, call.session, at, with_turns=False)
    prompt = await next_prompt(stage.harness(Toolbox(stage, call.caller)), Frame(stage.conversation, 0))
    system = "\n\n".join(map(text_of, prompt.request.messages[: prompt.lead]))
    return Setup(system or None, prompt.request.tools, prompt.request.settings)


def likely_provider(session: Session, setup: Setup) -> str:
    """The format that a session would most probably be sent in."""
    config, settings, program = session.agent.settings, setup.settings or {}, session.program
    chosen = model_path(config) if config.llm_operation or not config.is_recorded else None
    if endpoint := providers.endpoints().get(chosen or ""):
        return endpoint.format
    if len(options := settings.get("providerOptions") or {}) == 1 and next(iter(options)) in CODECS:
        return str(next(iter(options)))
    if "claude" in " ".join([*session.usage, str(settings.get("model")), program or ""]).lower():
        return "anthropic"
    return "openai-responses" if program == "codex" else "openai-chat"
