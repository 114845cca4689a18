"""What a prompt holds besides a session's turns, found without loading those turns."""

from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.harness.frame import Frame
from agents.harness.loop import next_prompt
from agents.harness.turns import text_of
from agents.runtime.call import Call
from agents.runtime.stage import set_stage
from agents.runtime.toolbox import Toolbox


async def setup_at(call: Call, at: int | None = None) -> Setup:
    """For a recorded session it is what held at that index; for a live agent, what its config gives now."""
    stage = await set_stage(call.agent, call.session, at, with_turns=False)
    prompt = await next_prompt(stage.harness(Toolbox(stage, call.caller)), Frame(stage.conversation, 0))
    system = "\n\n".join(map(text_of, prompt.request.messages[: prompt.lead]))
    return Setup(system or None, prompt.request.tools, prompt.request.settings)


def likely_provider(setup: Setup, model: str, program: str | None) -> str:
    """The format that a session would most probably be sent in."""
    settings = setup.settings or {}
    if len(options := settings.get("providerOptions") or {}) == 1 and next(iter(options)) in CODECS:
        return str(next(iter(options)))
    if "claude" in f"{model} {settings.get('model')} {program}".lower():
        return "anthropic"
    return "openai-responses" if program == "codex" else "openai-chat"
