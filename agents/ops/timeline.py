"""Reading what an agent's cycles did, and what they sent."""

from typing import Any

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.errors import NotFound, Refused
from agents.ops.shapes import AgentInput, SessionId, SessionInput
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import sent, timeline


class TimelineInput(AgentInput):
    session_id: SessionId | None = Field(None, description="Only the cycles that ran on this session.")
    offset: int | None = Field(None, ge=0, le=2**31, description="The first entry. Without it, the newest.")
    limit: int = Field(10, ge=1, le=100)


class RequestInput(SessionInput):
    index: int | None = Field(None, ge=0, le=2**31, description="The index of the reply that answered it.")
    request_id: int | None = Field(
        None, ge=0, le=2**62, description="From a timeline entry, which also has those that left no turn."
    )


class SentRequest(TypedDict):
    format: str
    body: Any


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


@operation("v/ops/session/request", "Read a request as it was sent", READ, state="any", read_only=True)
def read_request(call: Call, args: RequestInput) -> SentRequest:
    """The very body that a provider received for one model call, live or recorded by the proxy, whatever
    has happened to the agent's config since."""
    if args.index is not None and args.request_id is None:
        found = sent.request_at(call.session, args.index)
    elif args.request_id is not None and args.index is None:
        found = sent.request_by_id(call.session, args.request_id)
    else:
        raise Refused("Give either index or requestId", field="index")
    if found is None:
        raise NotFound("No request was kept there. Only calls to a provider have one.", field="index")
    return {"format": found.format, "body": jsontext.loads(found.body)}
