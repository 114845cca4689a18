"""What the end of a cycle means for the chats and the task that it took, and for its agent."""

from typing import Any

from agents import jsontext
from agents.errors import ModelFailed, ModelTimedOut, Refused
from agents.harness.controls import Terminal
from agents.harness.flavours import LLMAGENT
from agents.harness.loop import Outcome, Trace, failure_reason
from agents.harness.schemas import conforming
from agents.models import Agent, Job
from agents.models.cycles import Cycle, Work
from agents.store import agents, inbox

Ending = Outcome | Refused

TASK_CYCLES = 20


def failure_of(ending: Ending) -> Refused | None:
    if isinstance(ending, Refused):
        return ending
    if ending.exhausted:
        return ModelFailed(ending.reason)
    return Refused(ending.reason) if ending.failed else None


def settle(cycle: Cycle, work: list[Work], ending: Ending, trace: Trace) -> dict[str, Any]:
    """Finish the jobs. Returns the timeline's `taskResults`. Call it within `agents.locked`."""
    agent, session_id = cycle.agent, cycle.session and cycle.session.sid
    failure, results = failure_of(ending), {}
    response = ending.response if isinstance(ending, Outcome) else None
    chat = {
        "agentId": agent.name,
        "address": agent.address,
        "sessionId": session_id,
        "response": response,
        "answered": [item.jid for item in work if item.kind == Work.Kind.CHAT],
    }
    for item in work:
        if item.kind != Work.Kind.TASK:
            inbox.settle(item, failure or chat, trace.tokens)
        elif (result := _task_result(cycle, item, trace.task, failure, response)) is None:
            Work.objects.filter(pk=item.pk).update(taken=False)
        elif isinstance(result, Refused):
            results[item.jid or ""] = {"status": Job.Status.FAILED.value, "error": str(result)}
            inbox.settle(item, result, trace.tokens)
        else:
            results[item.jid or ""] = done = {"status": Job.Status.COMPLETE.value, "output": result["value"]}
            inbox.settle(item, {"id": item.jid, **done, "sessionId": session_id}, trace.tokens)
    is_fault = isinstance(failure, ModelFailed) and not isinstance(failure, ModelTimedOut)
    if failure and is_fault and agent.status == Agent.Status.RUNNING:
        agents.set_status(agent, Agent.Status.SUSPENDED, jsontext.printable(str(failure)))
        inbox.fail_waiting(agent, failure)
    return results


def _task_result(
    cycle: Cycle, task: Work, resolution: Terminal | None, failure: Refused | None, response: Any
) -> Terminal | Refused | None:
    """None if the task stays open. One that was resolved stays so, whatever befell the closing reply."""
    if resolution:
        return (
            resolution if resolution["status"] == "complete" else Refused(failure_reason(resolution["value"]))
        )
    if failure:
        return failure
    if cycle.op == LLMAGENT.path:
        still_open = (
            f"The task was still open after {TASK_CYCLES} cycles: the model never called complete_task"
        )
        return Refused(still_open) if task.cycles >= TASK_CYCLES else None
    try:
        return {"status": "complete", "value": conforming(response, task.schema) if task.strict else response}
    except Refused as mismatch:
        return mismatch
