"""The outputs of experiments, bounded and arranged for their templates."""

from collections import defaultdict
from itertools import chain, groupby
from typing import Any

from django.http import QueryDict
from django.utils.text import Truncator

from agents import jsontext
from agents.errors import NotFound, Refused
from agents.harness.config import merge
from agents.harness.turns import ToolCall, Turn, arguments_object, text_of
from agents.models import Job
from agents.ops.shapes import present
from agents.web.kit import fields
from agents.web.kit.rows import one_line, telling

FORKED_SETUP = {"systemPrompt": "system", "toolDefinitions": "tools"}  # A recorded fork's own copies.

_HOW = {"calls": "tool", "says": "text", "does not call": "tool", "does not say": "text"}
_GROUPS_SHOWN = 20
_FORMS_SHOWN = 250
_SIDES = ("full", "compacted")


def read_behaviour(form: QueryDict) -> dict[str, Any]:
    how, what = form.get("how", ""), form.get("what", "").strip()
    if how not in _HOW or not what:
        raise Refused("Name a tool, or some words of the reply.", field="what")
    doing: dict[str, Any] = {_HOW[how]: what}
    if "tool" in doing:
        doing |= present(arguments=fields.json_value(form, "arguments"))
    return {"not": doing} if "not" in how else doing


def behaviour_form(when: dict[str, Any]) -> dict[str, Any]:
    doing = when.get("not") or when
    key = "tool" if doing.get("tool") else "text"
    how = next(how for how in _HOW if _HOW[how] == key and ("not" in how) == (doing is not when))
    return {
        "hows": list(_HOW),
        "how": how,
        "what": doing[key],
        "arguments": fields.editable(doing.get("arguments")),
    }


def chosen(items: list[dict[str, Any]], query: QueryDict, name: str) -> dict[str, Any]:
    if (number := fields.number(query, name) or 0) >= len(items):
        raise NotFound(f"That job has no such {name}")
    return items[number]


def config_of(job: Job, query: QueryDict) -> dict[str, Any]:
    """All that one variant of a sample changed."""
    return merge(job.input.get("config") or {}, chosen(job.input.get("configs") or [{}], query, "variant"))


def index_of(job: Job) -> int:
    at: int | None = job.input.get("at")
    return (job.session.size if job.session else 0) if at is None else at


def short(cause: dict[str, Any]) -> str:
    label: str = cause["label"]
    return label[0].lower() + label[1:].partition(",")[0]


def of_explanation(job: Job) -> dict[str, Any]:
    recorded = job.agent is not None and job.agent.settings.is_recorded
    overridden = {key for key, value in (job.agent.config if job.agent else {}).items() if value is not None}
    found = []
    for _, group in groupby(enumerate(job.output["causes"]), lambda numbered: numbered[1]["finding"]):
        numbers, causes = zip(*group, strict=True)
        changed = causes[0]["fix"].get("config", {}).keys()
        forks = not changed or (recorded and changed <= FORKED_SETUP.keys() - overridden)
        found.append({"number": numbers[0], "causes": causes, "first": causes[0], "forks": forks})
    return {"findings": found}


def of_sample(job: Job) -> dict[str, Any]:
    replies, variants = job.output["replies"], []
    room = _FORMS_SHOWN // len(job.output["variants"])
    for variant in job.output["variants"]:
        groups = []
        for group in variant["groups"][:_GROUPS_SHOWN]:
            forms = group["forms"][:room]
            gists = _gists([replies[form["replies"][0]] for form in forms], 140)
            shown = [form | gist for form, gist in zip(forms, gists, strict=True)]
            groups.append(group | {"forms": shown, "hidden": len(group["forms"]) - len(forms)})
        hidden = len(variant["groups"]) - len(groups)
        variants.append(variant | {"groups": groups, "hidden": hidden, "title": _changes(variant["config"])})
    return {"variants": variants}


def of_summary_test(job: Job) -> dict[str, Any]:
    asked = []
    for each in (*job.output["answers"], {"question": "Its next action", **job.output["nextAction"]}):
        replies = {side: each[side] for side in _SIDES if side in each}
        gists = dict(zip(replies, _gists(list(replies.values()), 1200), strict=True))
        actions = {tuple(name for name, _ in gist["calls"]) for gist in gists.values()}
        asked.append(
            each | {"sides": [gists.get(side) for side in _SIDES], "acts_otherwise": len(actions) > 1}
        )
    return {"asked": asked}


def _gists(replies: list[Turn], length: int) -> list[dict[str, Any]]:
    """A call is shown by the arguments in which the replies differ, or else by its most telling one."""
    calls = [reply.get("toolCalls", [])[:6] for reply in replies]
    values = defaultdict(set)
    for call in chain(*calls):
        for key, value in arguments_object(call).items():
            values[call["name"], key].add(jsontext.canonical(value))

    def line(call: ToolCall) -> tuple[str, str]:
        differing = {k: v for k, v in arguments_object(call).items() if len(values[call["name"], k]) > 1}
        listed = "  ".join(f"{key}: {jsontext.as_text(value)[:length]}" for key, value in differing.items())
        return call["name"], one_line(listed, length) or telling(call["arguments"])

    texts = (Truncator(text_of(reply)[: 2 * length]).chars(length) for reply in replies)
    return [{"text": text, "calls": list(map(line, made))} for text, made in zip(texts, calls, strict=True)]


def _changes(config: dict[str, Any]) -> str:
    words = {"systemPrompt": "another system prompt", "llmOperation": "another provider"}
    words |= {"model": str(config.get("model")), "temperature": f"temperature {config.get('temperature')}"}
    return "With " + " and ".join(words.get(key, f"other {key}") for key in config) if config else "As it is"
