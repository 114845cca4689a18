"""Asking an agent a question that leaves no trace in it."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from agents.errors import Refused
from agents.harness import loop
from agents.harness.frame import open_frame
from agents.harness.turns import Turn
from agents.ops.shapes import AgentInput, NotNull, SessionId, present
from agents.runtime.authority import MESSAGE
from agents.runtime.call import Call
from agents.runtime.models import ready_model
from agents.runtime.registry import operation
from agents.runtime.stage import set_stage
from agents.runtime.toolbox import Toolbox


class QueryInput(AgentInput):
    message: NotNull = Field(description="The question: any JSON value but null.")
    session_id: SessionId | None = None
    include_steps: bool | None = Field(
        None, description="Return {response, steps, tokens?} instead of the bare answer. Off by default."
    )


QueryOutput = Annotated[
    Any,
    Field(
        description="The answer: text, or a goaltree's structured value. With includeSteps it is"
        " {response, steps, tokens?}, where each step is one model call, {ts, ms, op, model?, reply or"
        " error, calls?}, and a subgoal's call holds its own steps under frame.inferences."
    ),
]


@operation(
    "v/ops/agent/query",
    "Ask an agent",
    MESSAGE,
    state="awake",
    job=True,
    example={"agentId": "support", "message": "Where is order 4417?"},
)
async def query(call: Call, args: QueryInput) -> QueryOutput:
    """Ask an agent one question and get its answer. It runs its whole loop, with its own model, context and
    tools, on a snapshot of the session if you name one and on an empty conversation if not.

    Nothing is added to any session, and no queued work is touched. Tools do run, so their side effects
    are real. Token usage is on the job."""
    call.optional_session(args.session_id)
    answered = await ask(call, args.message)
    return answered if args.include_steps else answered["response"]


async def ask(call: Call, message: Any) -> dict[str, Any]:
    """One whole cycle on a copy of the call's session. Returns `{response, steps, tokens?}`."""
    stage = await set_stage(call.agent, call.named_session)
    stage = replace(stage, profile=replace(stage.profile, session_id=None))
    config = stage.profile.config
    model = await ready_model(call.agent.owner_id, config)
    question: Turn = {"role": "user", "content": message, "caller": call.caller.did}
    frame = open_frame(config.flavour, stage.conversation, [question])
    trace = loop.Trace()
    try:
        outcome = await loop.run(stage.harness(Toolbox(stage, call.caller)), model, frame, trace)
    finally:
        call.tokens = trace.tokens
    if outcome.failed:
        raise Refused(f"Goal failed: {outcome.reason}")
    return {"response": outcome.response, "steps": trace.inferences, **present(tokens=trace.tokens)}
