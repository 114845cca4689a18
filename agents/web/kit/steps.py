"""Between the Step form and an operation's input, both ways."""

from collections import Counter
from typing import Any

from django.http import HttpRequest

from agents.api.http import caller_of
from agents.errors import NotFound, Refused
from agents.harness.config import merge
from agents.harness.turns import ToolCall, read_arguments, result_of
from agents.models import Agent, Job, Session
from agents.ops.keep import following
from agents.ops.shapes import present
from agents.store import jobs, recorded
from agents.store.entries import signature
from agents.store.history import history_of
from agents.web.kit import fields
from agents.web.kit.composer import read_calls, read_reply, read_results
from agents.web.kit.routes import ref_of

STEP = "v/ops/agent/step"

_OWN_FIELDS = ("systemPrompt", "model")  # Config keys that have a field to themselves.
_LOOKED_BACK = 30


def context_input(request: HttpRequest, agent: Agent, session: Session | None) -> dict[str, Any]:
    """What the posted Step form supposes: the input of `agent/context`. Reads the store."""
    form = request.POST
    config = fields.json_value(form, "config") or {}
    if not isinstance(config, dict):
        raise Refused("Write the changes as a JSON object", field="config")
    config = merge(config, {key: form[key] for key in _OWN_FIELDS if form.get(key, "").strip()})
    how, _, job_id = form.get("link", "").partition("-")
    earlier = step_job(request, agent, job_id) if job_id else None
    prior = earlier and (following(earlier) if how == "after" else earlier.input).get("prior")
    given: dict[str, Any] = present(
        at=fields.number(form, "at"),
        prior=prior,
        message=fields.text_or_json(form.get("message", "")) or None,
        task=fields.text_or_json(form.get("task", "")) or None,
        pending=fields.json_value(form, "pending"),
        config=config or None,
    )
    return ref_of(agent, session) | given


def step_input(request: HttpRequest, agent: Agent, session: Session | None) -> dict[str, Any]:
    """The same, with the reply and its typed results: the input of `agent/step`."""
    given, reply = context_input(request, agent, session), read_reply(request.POST)
    if not (reply.get("content", "").strip() or "toolCalls" in reply or "at" in given):
        raise Refused("Write a reply or add a call first.", field="content")
    if session and "at" in given:
        # A provider wants a reply's thinking back with its calls' results.
        index = given["at"] + len(given.get("prior", ()))
        replaced = history_of(session).get(index)
        if replaced.get("role") == "assistant" and "parts" in replaced and request.POST.get("thinking"):
            reply["parts"] = replaced["parts"]
    results = read_results(request.POST) | _recorded(request, session, given.get("at"))
    return given | {"assistant": reply} | ({"results": results} if results else {})


def _recorded(request: HttpRequest, session: Session | None, at: int | None) -> dict[str, Any]:
    """The results of the calls that are to be answered from the session, though their tools could run."""
    results, used = {}, Counter[str]()
    for number, drafted in enumerate(read_calls(request.POST)):
        if drafted["source"] != "recorded":
            continue
        call = ToolCall(
            id=drafted["id"], name=drafted["name"], arguments=read_arguments(drafted["arguments"])
        )
        key = signature(call)
        found = session and recorded.result_for(session, call, session.size if at is None else at, used[key])
        if not found:
            raise Refused("This session has no result for these arguments.", field=f"call-{number}")
        used[key] += 1
        results[call["id"]] = result_of(found[1])
    return results


def form_of(given: dict[str, Any]) -> dict[str, str]:
    config = given.get("config") or {}
    rest = {key: value for key, value in config.items() if key not in _OWN_FIELDS}
    values = {key: given.get(key) for key in ("message", "task", "pending")} | {"config": rest or None}
    values |= {key: config.get(key) for key in _OWN_FIELDS}
    return {key: fields.editable(value) for key, value in values.items()}


def step_job(request: HttpRequest, agent: Agent, job_id: str, op: str = STEP) -> Job:
    job = jobs.get(caller_of(request).user, job_id)
    if job.op != op or job.agent_id != agent.pk or job.input is None:
        raise NotFound(job.error or f"Job {job.jid} did not run here")
    return job


def step_before(job: Job) -> Job | None:
    """The step that this one was chained to, if it is among the recent ones."""
    recent = Job.objects.filter(agent=job.agent_id, session=job.session_id, op=STEP, pk__lt=job.pk)
    finished = recent.filter(output__isnull=False).defer("prompt").order_by("-pk")[:_LOOKED_BACK]
    return next((earlier for earlier in finished if following(earlier)["prior"] == job.input["prior"]), None)
