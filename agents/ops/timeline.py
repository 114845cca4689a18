"""Reading what an agent's cycles did."""

from typing import Any

from pydantic import Field
from typing_extensions import TypedDict

from agents.ops.shapes import AgentInput, SessionId
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import timeline


class TimelineInput(AgentInput):
    session_id: SessionId | None = Field(None, description="Only the cycles that ran on this session.")
    offset: int | None = Field(None, ge=0, le=2**31, description="The first entry. Without it, the newest.")
    limit: int = Field(10, ge=1, le=100)


class TimelinePage(TypedDict):
    entries: list[dict[str, Any]]
    total: int
    offset: int


@operation(
    "v/ops/agent/timeline",
    "Read the timeline",
    READ,
    state="any",
    read_only=True,
    example={"agentId": "support"},
)
def read_timeline(call: Call, args: TimelineInput) -> TimelinePage:
    """One entry for each live cycle, oldest first: {start, end, op, result, error?, tokens?, sessionId?,
    messages?, tasks?, taskResults?, context, tools, inferences}.

    `inferences` has the model calls, each with the tool calls that it made, as a query's steps do. `context`
    has the system messages that opened the prompt. Deleting a session empties its entries."""
    cycles = timeline.of(call.agent)
    if session := call.optional_session(args.session_id):
        cycles = cycles.filter(session=session)
    total = cycles.count()
    offset = max(total - args.limit, 0) if args.offset is None else args.offset
    page = cycles.select_related("session", "briefing")[offset : offset + args.limit]
    return {"entries": [timeline.entry(cycle) for cycle in page], "total": total, "offset": offset}
