"""Giving an agent work: chats, messages and tasks. Each is stored before it is acknowledged."""

from typing import Any, NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from agents.errors import NotFound, Refused
from agents.harness.config import Schema
from agents.models import Session
from agents.models.cycles import Work
from agents.ops.shapes import AgentInput, NotNull, SessionId, SessionRef, session_ref
from agents.runtime import dispatch, waiting
from agents.runtime.admission import require_state
from agents.runtime.authority import MESSAGE, REQUEST
from agents.runtime.call import Call
from agents.runtime.registry import State, operation
from agents.store import agents, bulk, erasure, inbox, sessions


class MessageInput(AgentInput):
    message: NotNull = Field(description="Text, or any other JSON value but null.")
    session_id: SessionId | None = Field(None, description="The session to continue. Omit it to start one.")


class RequestInput(AgentInput):
    input: NotNull = Field(description="The task: text, or any other JSON value but null.")
    session_id: SessionId | None = Field(None, description="The session to work in. Omit it to start one.")
    timeout: int = Field(5000, ge=0, le=2**31, description="How many milliseconds to wait for the result.")
    response_schema: Schema | None = Field(None, description="A JSON Schema for the result.")
    strict: bool = Field(False, description="Reject a result that does not match responseSchema.")


class Answered(SessionRef):
    response: Any
    answered: list[str]


class Delivered(SessionRef):
    delivered: bool


class TaskState(TypedDict):
    id: str
    status: str
    sessionId: str
    output: NotRequired[Any]
    agentId: NotRequired[str]
    address: NotRequired[str]


def _accept_chat(call: Call, args: MessageInput) -> None:
    call.optional_session(args.session_id)
    if call.agent.pk in inbox.waiting_for(call.caller.within):
        raise Refused(
            f"Agent {call.agent.name} is waiting for this very call, so it could never answer a chat."
            " Use query or message."
        )
    _queue(call, args.session_id, "awake", Work.Kind.CHAT, content=args.message, within=call.caller.within)


def _accept_task(call: Call, args: RequestInput) -> None:
    if args.strict and args.response_schema is None:
        raise Refused("responseSchema is required when strict is true", field="responseSchema")
    fields = {"content": args.input, "schema": args.response_schema, "strict": args.strict}
    _queue(call, args.session_id, "awake", Work.Kind.TASK, **fields)


@operation(
    "v/ops/agent/chat",
    "Chat with an agent",
    MESSAGE,
    state="awake",
    job=True,
    accept=_accept_chat,
    example={"agentId": "support", "message": "Where is order 4417?"},
)
async def chat(call: Call, args: MessageInput) -> Answered:
    """Send a message and wait for the reply. Both join the session, with any tool calls between them.

    Chats that wait on one session together share one reply, and `answered` lists their jobs."""
    answered: Answered = waiting.output_of(await waiting.ended(call.job_id or ""))
    return answered


@operation(
    "v/ops/agent/message",
    "Message an agent",
    MESSAGE,
    example={"agentId": "support", "message": "Where is order 4417?"},
)
def message(call: Call, args: MessageInput) -> Delivered:
    """Leave a message and return at once. The reply lands in the session. A suspended agent keeps the
    message until it is resumed."""
    session = _queue(call, args.session_id, "alive", Work.Kind.MESSAGE, content=args.message)
    return {**session_ref(call.agent, session), "delivered": True}


@operation(
    "v/ops/agent/request",
    "Give an agent a task",
    REQUEST,
    state="awake",
    job=True,
    accept=_accept_task,
    example={"agentId": "planner", "input": "Can release 2.3 ship?"},
)
async def request(call: Call, args: RequestInput) -> TaskState:
    """Give the agent a task, and wait a while for its result. The job is the task: if it is not done in
    time, read the job whose id this returns."""
    job = await waiting.ended(call.job_id or "", args.timeout / 1000)
    if job.status in job.OPEN:
        return cast(TaskState, {"id": job.jid, "status": job.status, **session_ref(call.agent, call.session)})
    return cast(TaskState, waiting.output_of(job))


def _queue(call: Call, session_id: str | None, state: State, kind: str, **fields: Any) -> Session:
    agent = call.agent
    with agents.locked(agent):
        require_state(agent, state)
        session = call.named_session = call.named_session or _new_session(call, session_id)
        if not bulk.lock(session):
            raise NotFound(erasure.SESSION_DELETED, field="sessionId")
        waiter = None if kind == Work.Kind.MESSAGE else call.job_id
        inbox.add(session, kind, jid=waiter, caller=call.caller.did, depth=call.caller.depth, **fields)
        if call.job:
            call.job.session = session  # So that deleting the session erases the job.
            call.job.save(update_fields=["session"] if call.job.pk else None)
        dispatch.wake(agent)
    return session


def _new_session(call: Call, session_id: str | None) -> Session:
    if session_id is None:
        return sessions.create(call.agent)
    sid = sessions.read_id(session_id)
    if len(sid) != 32:
        raise Refused("Invalid sessionId format: a new session's id has 32 hex digits", field="sessionId")
    session, _ = call.agent.sessions.get_or_create(sid=sid)
    if session.hidden:
        raise Refused(f"Session {sid} is still being imported", field="sessionId")
    return session
