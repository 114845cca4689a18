"""Turning a step or a sample into a check file."""

import re
import shlex
from dataclasses import replace
from typing import Any, NotRequired, cast

from django.utils.text import slugify
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.checks import snapshot, yamltext
from agents.analysis.checks.shape import SUFFIXES, Check, Command, RateWanted, read_check
from agents.errors import Refused
from agents.harness.config import merge, read_config
from agents.harness.reply import read_reply
from agents.harness.turns import Turn, is_record, media_of, result_of
from agents.harness.validation import validated
from agents.models import Job
from agents.ops.shapes import NotBlank, present
from agents.ops.step import ContextInput, prepare, supposed_turns
from agents.runtime.authority import ADMINISTER
from agents.runtime.call import Call
from agents.runtime.checks import sources, stepping
from agents.runtime.registry import operation
from agents.runtime.stage import Stage
from agents.store import jobs, recorded
from agents.store.entries import signature
from agents.store.history import history_of
from agents.store.notes import setup_at
from agents.store.threads import db

_SAVABLE = ("v/ops/agent/step", "v/ops/session/sample", "v/ops/session/explain")
_MOMENT = ("sessionId", "at", "prior", "message", "messages", "pending", "task", "config")
_KEPT = ("role", "content", "structuredContent", "id", "name", "isError", "caller")


class SaveInput(ContextInput):
    provider: SkipJsonSchema[None] = None
    job_id: str | None = Field(None, description="A step or a sample to take the input and results from.")
    assistant: Any = Field(
        None, description="The reply, as in agent/step. Default: the one recorded at `at`."
    )
    results: dict[str, Any] | None = Field(
        None, description="Results by call id. Default: the recorded ones."
    )
    rate: RateWanted | None = Field(None, description="In place of a reply: ask the model, and count.")
    name: NotBlank | None = Field(None, max_length=200, description="What the check is about.")
    agent_file: NotBlank | None = Field(
        None, description="The agent's config file, relative to the check. Default: AGENT.agent.json."
    )
    command: Command | None = Field(
        None,
        description="For a recorded agent: the words of the command that runs it, in the check's folder.",
    )


class File(TypedDict):
    path: str
    text: str


class Saved(TypedDict):
    check: File
    agent: NotRequired[File]  # The config as it is now, for a repository that has no such file yet.
    verify: str  # The command that runs the check.


@operation(
    "v/ops/session/save-check",
    "Save as check",
    ADMINISTER,
    read_only=True,
    example={"agentId": "support", "message": "Hello", "assistant": "Hi! What is your order number?"},
)
async def save_check(call: Call, args: SaveInput) -> Saved:
    """Turn a step or a sample into a check that `venue verify` runs. You get the text of the file, to put in
    your repository. No model or tool runs, and nothing is stored.

    A check tests your agent as it is when the check runs, so it names the agent's config file or, for a
    recorded agent, the `command` that runs your program."""
    if args.job_id is not None:
        args = await db(_from_job, call, args)
    stage, harness, _ = await prepare(call, args)
    if args.command and (args.agent_file or not stage.profile.config.is_recorded):
        raise Refused("command is for a recorded agent, in place of agentFile", field="command")
    if stage.profile.config.is_recorded and not (args.command or args.agent_file):
        raise Refused("command is required: a check of a recorded agent runs your program", field="command")
    if args.rate and args.assistant is not None:
        raise Refused("Give either rate or assistant", field="rate")

    agent_file = None if args.command else args.agent_file or f"{_slug(call.agent.name)}.agent.json"
    history = await db(_history, stage, args)
    reply = None if args.rate else await db(_reply, stage, args)
    pinned = [entry.ref for entry in stage.profile.config.context if entry.ref and not args.command]
    written: dict[str, Any] = present(
        name=args.name,
        agent=agent_file,
        command=args.command and shlex.join(args.command),
        history=history or None,
        task=args.task,
        pending=args.pending or None,
        workspace=dict(await harness.tools.read(pinned)) or None,
        reply=reply and {key: value for key, value in _plain(reply).items() if key != "role"},
        expect=args.rate and {"rate": args.rate.model_dump(by_alias=True, exclude_none=True)},
    )
    check, config = read_check(written), _config(call, args, stage)
    if reply:
        check.results = await db(_results, stage, reply, args.results or {})
        written |= await (_of_command(check, stage) if args.command else _of_agent(check, call, config))

    if history:
        written["history"] = written.pop("history")  # Last, so that a reader first sees what is checked.
    path = _slug(args.name or f"{call.agent.name} turn {stage.at}") + SUFFIXES[0]
    flags = _flags(check, stage) + ["--accept"] * ("expect" not in written)
    saved: Saved = {
        "check": {"path": path, "text": await db(yamltext.dump, written)},
        "verify": shlex.join(["venue", "verify", path, *flags]),
    }
    if agent_file:
        whole = {"agentId": call.agent.name, "config": config}
        text = jsontext.pretty(whole) + "\n" if agent_file.lower().endswith(".json") else yamltext.dump(whole)
        saved["agent"] = {"path": agent_file, "text": text}
    return saved


def _from_job(call: Call, args: SaveInput) -> SaveInput:
    job = jobs.get(call.caller.user, args.job_id or "")
    if job.op not in _SAVABLE or job.agent_id != call.agent.pk or job.output is None:
        raise Refused(f"jobId must be a finished step or sample of {call.agent.name}", field="jobId")
    given = {key: job.input[key] for key in _MOMENT if key in job.input}
    if job.session and job.input.get("at") is None and job.session.updated > job.created:
        raise Refused("The session has changed since that job. Run it again, and save that.", field="jobId")
    if job.op == _SAVABLE[0] and job.status == Job.Status.COMPLETE:
        given["assistant"] = job.input["assistant"]
        given["results"] = {c["id"]: c["result"] for c in job.output["calls"] if c["source"] != "none"}
    elif not args.rate and args.assistant is None:
        raise Refused("rate is required: say what the sampled replies should do", field="rate")
    call.named_session = job.session
    own = args.model_dump(by_alias=True, exclude_none=True)
    return validated(SaveInput.model_validate, own | given | {k: own[k] for k in ("config",) if k in own})


def _history(stage: Stage, args: SaveInput) -> list[dict[str, Any]]:
    """A program starts from the beginning, so its check holds the turns that a compaction replaced too."""
    stored = history_of(stage.session)[: stage.at] if args.command and stage.session else stage.history
    prior, arrived = supposed_turns(args)
    entries = (*stored.entries(), *prior, *arrived)
    return [_plain(entry) for entry in entries if not (args.command and is_record(entry))]


def _plain(entry: Turn) -> dict[str, Any]:
    """Without the times, usage and provider's fields, which no expectation is about."""
    if is_record(entry):
        return {"summary": entry["summary"], "turns": entry["turns"] - len(entry.get("kept", ()))}
    plain = {key: value for key, value in cast(dict[str, Any], entry).items() if key in _KEPT}
    if calls := entry.get("toolCalls"):
        plain["toolCalls"] = [{"id": c["id"], "name": c["name"], "arguments": c["arguments"]} for c in calls]
    if media := media_of(entry):
        plain["parts"] = media
    return plain


def _reply(stage: Stage, args: SaveInput) -> Turn:
    if args.assistant is not None:
        return read_reply(args.assistant)
    turn = history_of(stage.session).get(stage.at) if stage.session else Turn()
    if turn.get("role") != "assistant" or args.prior:
        raise Refused(f"assistant is required: no reply is recorded at {stage.at}", field="assistant")
    return read_reply(turn)


def _results(stage: Stage, reply: Turn, given: dict[str, Any]) -> dict[str, Any]:
    results, earlier = dict(given), list[str]()
    for call in reply.get("toolCalls", ()):
        used = earlier.count(signature(call))
        earlier.append(signature(call))
        if stage.session and (found := recorded.result_for(stage.session, call, stage.at, used)):
            results.setdefault(call["id"], result_of(found[1]))
    return results


def _config(call: Call, args: SaveInput, stage: Stage) -> dict[str, Any]:
    config = merge(call.agent.config, args.config or {})
    if stage.profile.config.is_recorded:
        tools = (tool.definition for tool in stage.profile.tools if tool.source == "recorded")
        defined = [{key: tool.get(key) for key in ("name", "description", "parameters")} for tool in tools]
        model = stage.profile.settings.get("model")
        config = present(systemPrompt=stage.profile.system, toolDefinitions=defined, model=model) | present(
            **config
        )
    return dict(present(**config))


async def _of_agent(check: Check, call: Call, config: dict[str, Any]) -> dict[str, Any]:
    """A result that the step did not use, such as a denied call's, is not saved: it must arise afresh."""
    profile = await sources.profile_of(call.agent.name, read_config(config), call.agent.owner_id)
    seen, used = await stepping.step(check, profile)
    results = {key: value for key, value in check.results.items() if key in used}
    return dict(present(results=results or None, expect=await db(snapshot.expectation, check, seen)))


async def _of_command(check: Check, stage: Stage) -> dict[str, Any]:
    """What the program would send, if the recording tells. Otherwise only running it can."""
    profile = stage.profile
    answered = all(call["id"] in check.results for call in check.reply.get("toolCalls", ()))
    if profile.missing or not answered or (stage.session and stage.session.records):
        return {}
    tools = [replace(tool, operation=None) for tool in profile.tools if tool.source == "recorded"]
    settings = await db(_recorded_settings, stage)
    config = profile.config.model_copy(update={"model": None, "context": []})
    seen, _ = await stepping.step(check, replace(profile, config=config, tools=tools, settings=settings))
    return {"expect": await db(snapshot.expectation, check, replace(seen, response=None))}


def _recorded_settings(stage: Stage) -> dict[str, Any]:
    return (stage.session and setup_at(stage.session, stage.at).settings) or {}


def _flags(check: Check, stage: Stage) -> list[str]:
    served = any(re.match("/?v/mcp/", entry.operation) for entry in stage.profile.config.tools)
    tools = (word for name in check.replayed_tools for word in ("--allow-tool", name))
    return ["--allow-commands", *tools] if check.command or served else []


def _slug(text: str) -> str:
    return slugify(jsontext.printable(text), allow_unicode=True)[:60].strip("-") or "agent"
