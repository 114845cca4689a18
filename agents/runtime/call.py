"""One run of an operation, as its function sees it."""

from dataclasses import dataclass
from typing import Any

from agents.errors import NotFound
from agents.harness.turns import Tokens
from agents.models import Agent, Job, Session
from agents.runtime.authority import Caller


@dataclass
class Call:
    caller: Caller
    target: Agent | None = None  # The agent that the input names, once authority has been checked.
    named_session: Session | None = None  # The session that the input names, if the agent has it.
    job: Job | None = None
    # The function may set these for its job's record, even when it then fails.
    tokens: Tokens | None = None
    prompt: dict[str, Any] | None = None  # From agents.runtime.prompts.fold.

    @property
    def agent(self) -> Agent:
        assert self.target is not None, "the operation's need names no agent"
        return self.target

    @property
    def session(self) -> Session:
        if self.named_session is None:
            raise NotFound(f"Session not found in agent {self.agent.name}", field="sessionId")
        return self.named_session

    @property
    def job_id(self) -> str | None:
        return self.job.jid if self.job else None

    def require_present(self) -> None:
        for kind, row in (("Session", self.named_session), ("Agent", self.target)):
            if row and not type(row).objects.filter(pk=row.pk).exists():
                raise NotFound(f"{kind} deleted")

    def optional_session(self, session_id: str | None) -> Session | None:
        if session_id is not None and self.named_session is None:
            message = f"Unknown session {session_id[:66]} for agent {self.agent.name}"
            raise NotFound(message, code="agent:unknown-session", field="sessionId")
        return self.named_session
