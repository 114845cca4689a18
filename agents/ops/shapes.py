"""Inputs and outputs that several families of operations share."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field
from pydantic_core import PydanticKnownError
from typing_extensions import TypedDict

from agents.harness.config import refuse_unsupported
from agents.models import Agent, Session
from agents.runtime.registry import Input


def _given(value: Any) -> Any:
    if value is None:
        raise PydanticKnownError("missing")
    return value


def _not_blank(text: str) -> str:
    return text if text.strip() else _given(None)


NotNull = Annotated[Any, AfterValidator(_given)]
NotBlank = Annotated[str, AfterValidator(_not_blank), Field(json_schema_extra={"minLength": 1})]
AgentId = Annotated[NotBlank, Field(description="The agent: NAME, g/NAME, /g/NAME or OWNER_DID/g/NAME.")]
SessionId = Annotated[str, Field(description="The session's id in hex, with or without 0x.")]
# Checked with the input, so that a provider's key is refused before any job has stored it.
ConfigChange = Annotated[dict[str, Any], AfterValidator(refuse_unsupported)]


class AgentInput(Input):
    agent_id: AgentId


class SessionInput(AgentInput):
    session_id: SessionId


class AgentRef(TypedDict):
    agentId: str
    address: str


class SessionRef(AgentRef):
    sessionId: str


def agent_ref(agent: Agent) -> AgentRef:
    return {"agentId": agent.name, "address": agent.address}


def session_ref(agent: Agent, session: Session) -> SessionRef:
    return {**agent_ref(agent), "sessionId": session.sid}


def present(**values: Any) -> Any:
    """The keys that have a value. Outputs leave a key out rather than send null."""
    return {key: value for key, value in values.items() if value is not None}
