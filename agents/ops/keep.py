"""Keeping a step, and the steps that led to it, as a fork."""

from typing import Any

from django.db import transaction
from pydantic import Field

from agents import jsontext
from agents.errors import Conflict, Refused
from agents.harness import chain
from agents.harness.config import AgentConfig, merge, read_config
from agents.harness.flavours import LLMAGENT
from agents.harness.frame import job_results
from agents.harness.turns import Turn, is_record
from agents.models import Job, Session
from agents.ops.fork import Forked
from agents.ops.shapes import AgentInput
from agents.ops.step import StepInput, supposed_turns, task_turn
from agents.runtime.authority import WRITE
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import forks, jobs, notes, sessions

_SETTINGS = ("model", "maxTokens", "temperature", "topP")


class KeepInput(AgentInput):
    job_id: str = Field(description="The job of an agent/step that completed.")
    title: str | None = None


@operation("v/ops/session/keep-step", "Keep a step as a fork", WRITE)
def keep_step(call: Call, args: KeepInput) -> Forked:
    """Make a fork that ends with a step's turns, after those of the steps chained before it. No tool runs
    again. A step made without a session becomes a new session."""
    job = finished_step(call.caller.user, args.job_id)
    if job.agent_id != call.agent.pk:
        raise Refused(f"That step was not made on agent {call.agent.name}", field="jobId")
    stamps: Turn = {"turns": 0, "created": job.updated, "caller": call.agent.identity.did}
    turns = [
        entry | stamps if is_record(entry) else entry
        for entry in chain.with_compactions(_config_of(job), _chain_of(job))
    ]
    title = jsontext.printable((args.title or "").strip()) or None
    with transaction.atomic():
        if job.session:
            made = _fork(job, job.session, turns, title)
        else:
            made = sessions.create(call.agent, title=title)
            sessions.append(made, turns)
        lost = _keep_config(made, job.input.get("config") or {}, made.size - len(turns))
    forked: Forked = {"agentId": call.agent.name, "sessionId": made.sid}
    if lost:
        forked["warnings"] = [
            f"The fork goes on with the agent's own config, not the step's {', '.join(lost)}."
        ]
    return forked


def finished_step(user: str, job_id: str, field: str = "jobId") -> Job:
    job = jobs.get(user, job_id)
    if job.op != "v/ops/agent/step" or job.status != Job.Status.COMPLETE or job.input is None:
        raise Refused(f"{field} must be a step that completed, in a session that still exists", field=field)
    return job


def following(job: Job) -> dict[str, Any]:
    """The input of a step that carries on from this one, but for its agent, session and reply."""
    if job.output is None:
        raise Refused("That step did not finish, so nothing follows from it")
    prior = _chain_of(job)
    task_is_over = job.output["done"] and chain.resolves(prior, task_turn(job.input.get("task")))
    kept = ("at", "config") if task_is_over else ("at", "config", "task")
    return {key: job.input[key] for key in kept if key in job.input} | {"prior": prior}


def _chain_of(job: Job) -> list[Turn]:
    """Every turn that a step supposed or made."""
    args = StepInput.model_validate(job.input)
    prior, inputs = supposed_turns(args)
    arrived = job_results(args.pending) if args.pending and _config_of(job).flavour is LLMAGENT else []
    return [*prior, *inputs, *arrived, *job.output["turns"]]


def _config_of(job: Job) -> AgentConfig:
    return read_config(merge(job.agent.config if job.agent else {}, job.input.get("config") or {}))


def _fork(job: Job, source: Session, turns: list[Turn], title: str | None) -> Session:
    with sessions.locked(source):
        at = job.input.get("at")
        if (source.updated > job.created) if at is None else at > source.size:
            raise Conflict("The session has changed since this step. Step again, then keep that.")
        at = source.size if at is None else at
        return forks.fork(source, forks.Changes(at, insertions={at: turns}), title)


def _keep_config(made: Session, change: dict[str, Any], index: int) -> list[str]:
    """A recorded session has a system prompt, tools and settings of its own. Returns what is not kept."""
    if not change or not made.agent.settings.is_recorded:
        return list(change)
    config = read_config(merge(made.agent.config, change))
    if "systemPrompt" in change and config.system_prompt is not None:
        notes.put(made, "system", config.system_prompt, index)
    if "toolDefinitions" in change and config.tool_definitions is not None:
        notes.put(made, "tools", [tool.plain() for tool in config.tool_definitions], index)
    if settings := {key: change[key] for key in _SETTINGS if change.get(key) is not None}:
        notes.put(made, "settings", (notes.get(made, "settings") or {}) | settings, index)
    # The agent's config outranks a session's notes.
    kept = {"systemPrompt", "toolDefinitions", *_SETTINGS} - made.agent.config.keys()
    return [key for key in change if key not in kept]
