"""Connecting a program to the recording proxy, and stopping its calls."""

from typing import Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.errors import NotFound, Refused
from agents.harness.turns import Turn
from agents.models.proxy import Held
from agents.ops.shapes import AgentInput, AgentRef, NotBlank, SessionInput, agent_ref, present
from agents.runtime import address
from agents.runtime.authority import ADMINISTER, OWN
from agents.runtime.call import Call
from agents.runtime.recording import connecting, stops
from agents.runtime.registry import Input, operation
from agents.store import held, proxy_keys, sent


class When(Input):
    tool: NotBlank | None = Field(
        None, description="A reply calls this tool, or a request brings its result."
    )
    text: NotBlank | None = Field(None, description="The reply, or what the request adds, holds this text.")
    error: bool | None = Field(None, description="The provider failed, or a request brings a failed result.")
    nth: int | None = Field(None, ge=1, le=2**31 - 1, description="Each run's nth call from now on.")


class BreakInput(AgentInput):
    on: Literal["request", "response", "off"]
    when: When | None = Field(None, description="Stop only where all of these hold.")


class ReleaseInput(Input):
    id: str = Field(pattern="^[0-9a-f]{32}$", description="From proxy/held.")
    assistant: Any = Field(None, description="The reply that the client gets, written as for a step.")
    request: dict[str, Any] | None = Field(None, description="The body to send in place of the client's.")


class RequestInput(SessionInput):
    index: int | None = Field(None, ge=0, description="The index of the reply that it was sent for.")
    request_id: int | None = Field(None, ge=0, lt=2**63, description="For a call that left no turn.")


class Connected(AgentRef):
    env: dict[str, str]
    key: str


class Armed(AgentRef):
    on: str
    when: dict[str, Any]
    released: int


class HeldCall(TypedDict):
    id: str
    on: str
    sessionId: str
    reason: str
    format: str
    request: Any
    assistant: NotRequired[Turn]
    diff: NotRequired[str]
    tools: NotRequired[list[str]]
    created: int
    retries: int
    connected: bool


class Holding(TypedDict):
    held: list[HeldCall]
    breakpoint: NotRequired[dict[str, Any]]


class Released(AgentRef):
    id: str
    sessionId: str


class AsSent(TypedDict):
    format: str
    body: str


@operation("v/ops/proxy/connect", "Connect a program", OWN, example={"agentId": "shop"})
def connect(call: Call, args: AgentInput) -> Connected:
    """Base URLs that record a program's model calls as sessions of this agent, which is made if need be.
    They hold a new key that can submit to this agent and read nothing. It also works as the bearer token
    of /v1/traces. It is shown only here."""
    agent = connecting.recorded_agent(call.caller.user, args.agent_id)
    key, _ = proxy_keys.create(agent)
    return {**agent_ref(agent), "env": connecting.environment(address.url(), key), "key": key}


@operation("v/ops/proxy/break", "Set a breakpoint", ADMINISTER, example={"agentId": "coder", "on": "off"})
def set_breakpoint(call: Call, args: BreakInput) -> Armed:
    """Hold a recorded program's model calls before the request goes out, or before the program sees the
    response. It replaces the agent's earlier breakpoint. `off` releases every call that breakpoints hold."""
    if args.on == "off":
        return {
            **agent_ref(call.agent),
            "on": "off",
            "when": {},
            "released": held.clear_breakpoint(call.agent),
        }
    connecting.require_recorded(call.agent)
    when = {name: value for name, value in dict(args.when or {}).items() if value}
    held.set_breakpoint(call.agent, args.on, when)
    return {**agent_ref(call.agent), "on": args.on, "when": when, "released": 0}


@operation("v/ops/proxy/held", "List held calls", ADMINISTER, read_only=True, example={"agentId": "coder"})
def list_held(call: Call, args: AgentInput) -> Holding:
    """The calls that wait for you, the oldest first. `reason` is `breakpoint`, or why a replay stopped:
    `until`, `differs` (see `diff`), `ended`, or `tool` for a reply whose `tools` would really run.
    `assistant` is the model's reply, or the recorded one."""
    point = held.breakpoint_of(call.agent)
    holding: Holding = present(
        held=[_described(each) for each in held.waiting().filter(key__agent=call.agent)],
        breakpoint=point and {"on": point.on, "when": point.when},
    )
    return holding


@operation("v/ops/proxy/release", "Release a held call", OWN)
def release(call: Call, args: ReleaseInput) -> Released:
    """With `assistant`, the client gets that reply and its own tools run on it. With `request`, that body
    goes to the provider. With neither, the call goes on unchanged.

    Where a replay has stopped at a request, sending it to the provider ends the replay, and the rest of
    the run uses the model. Give the recorded `assistant` back to carry on replaying."""
    waiting = held.waiting().filter(id=args.id, key__agent__owner=call.caller.user).first()
    if waiting is None:
        raise NotFound("No such call is held: it has been released, or its client has gone", field="id")
    if call.job:  # Its input holds part of that session, and must be erased with it.
        call.job.agent, call.job.session = waiting.key.agent, waiting.session
        call.job.save(update_fields=["agent", "session"])
    stops.release(waiting, args.assistant, args.request)
    return {**agent_ref(waiting.key.agent), "id": waiting.id, "sessionId": waiting.session.sid}


@operation("v/ops/session/request", "Reopen a request", ADMINISTER, state="any", read_only=True)
def request_as_sent(call: Call, args: RequestInput) -> AsSent:
    """The body of a model call exactly as it was sent, by the proxy or by an agent that runs in Venue."""
    if args.index is not None and args.request_id is None:
        found = sent.request_at(call.session, args.index)
    elif args.request_id is not None and args.index is None:
        found = sent.request_by_id(call.session, args.request_id)
    else:
        raise Refused("Give either index or requestId", field="index")
    if found is None:
        raise NotFound("No request was kept there. Only a reply from a model call has one.", field="index")
    return {"format": found.format, "body": found.body.decode(errors="replace")}


def _described(call: Held) -> HeldCall:
    request = sent.request_by_id(call.session, call.sent)
    described: HeldCall = present(
        id=call.id,
        on=call.on,
        sessionId=call.session.sid,
        reason=call.reason,
        format=request and request.format,
        request=request and jsontext.loads(request.body),
        **{name: call.detail.get(name) for name in ("assistant", "diff", "tools")},
        created=call.created,
        retries=call.retries,
        connected=call.clients > 0,
    )
    return described
