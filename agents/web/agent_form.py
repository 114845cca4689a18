"""Creating and editing an agent, in fields or as JSON."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict

from agents import jsontext
from agents.api.http import caller_of
from agents.errors import Refused
from agents.harness.flavours import GOALTREE, LLMAGENT, RECORDED
from agents.harness.palette import CONTROLS
from agents.models import Agent
from agents.runtime import served
from agents.runtime.address import url_for
from agents.runtime.models import SCRIPTS
from agents.runtime.registry import OPERATIONS
from agents.web.kit import fields
from agents.web.kit.routes import AGENT, go, route, run, show, url_of
from agents.web.settings import usable_providers

_HARNESSES = {
    LLMAGENT.path: "llmagent: one loop of replies and tool calls",
    GOALTREE.path: "goaltree: goals, subgoals and typed output",
    RECORDED.path: "recorded: each session's own prompt and tools",
}
_TEXT = ("operation", "llmOperation", "model", "systemPrompt")
_JSON = ("maxTokens", "temperature", "maxToolIterations", "caps", "context", "outputs")
_SUGGESTED = ("v/ops/covia/", "v/ops/http/")
_OTHER_AGENTS = 12


@route("new/")
def new_form(request: HttpRequest) -> HttpResponse:
    return show(request, "agent/new.html", form_context(request, None))


@route("new/", "POST")
async def create(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("agentId", "").strip()
    if not name:
        raise Refused("Give the agent a name.", field="agentId")
    made = await run(request, "agent/create", agentId=name, config=_read(request.POST, {}))
    return go(request, url_for(made["agentId"], view="tools" if "warnings" in made else None))


@route(AGENT + "config/", "POST")
async def update(request: HttpRequest, agent: Agent) -> HttpResponse:
    config = _read(request.POST, agent.config)
    saved = await run(request, "agent/update", agentId=agent.name, config=config, replace=True)
    return go(request, url_of(agent, view="tools" if "warnings" in saved else "config", saved=1))


def form_context(request: HttpRequest, agent: Agent | None) -> dict[str, Any]:
    user, config = caller_of(request).user, agent.config if agent else {}
    providers = usable_providers(user)
    models = {
        path: endpoint.name + (f" ({endpoint.key_env} is not set)" if endpoint.lacks_key else "")
        for path, endpoint in providers.items()
    } | {path: f"{OPERATIONS[path].title} (scripted)" for path in SCRIPTS}
    ready = next((path for path, endpoint in providers.items() if not endpoint.lacks_key), "v/test/ops/llm")
    values = {key: fields.editable(config.get(key)) for key in (*_TEXT, *_JSON)}
    if not agent:
        values["llmOperation"] = ready
    return {
        "values": values,
        "harnesses": _HARNESSES,
        "models": models | ({} if values["llmOperation"] in ("", *models) else {values["llmOperation"]: ""}),
        "choices": _tool_choices(user, agent, config.get("tools") or []),
        "as_json": "json" in request.GET and jsontext.pretty(config),
    }


def _tool_choices(user: str, agent: Agent | None, chosen: list[Any]) -> list[dict[str, Any]]:
    """The agent's own entries first and as they are, so that saving keeps their order and their names."""
    others = Agent.objects.filter(owner=user).exclude(status=Agent.Status.TERMINATED)
    names = others.exclude(pk=agent.pk if agent else 0).order_by("-pk").values_list("name", flat=True)
    suggested = [
        *(served.PREFIX + name for name in served.granted(user)),
        *(path for path in OPERATIONS if path.startswith(_SUGGESTED)),
        *("compact", "subgoal"),
        *(f"g/{name}" for name in names[:_OTHER_AGENTS]),
    ]
    entries = [*chosen, *(path for path in suggested if path not in chosen)]
    return [
        {"value": jsontext.dumps(entry), "chosen": position < len(chosen), **_described(entry)}
        for position, entry in enumerate(entries)
    ]


def _described(entry: Any) -> dict[str, str]:
    path = entry if isinstance(entry, str) else entry["operation"]
    if isinstance(entry, dict) and entry.get("name"):
        return {"name": entry["name"], "hint": path}
    if op := OPERATIONS.get(path):
        return {"name": op.tool_name, "hint": op.title}
    kinds = {"g/": "Ask this agent", served.PREFIX: "From a tool server"}
    kind = next((words for prefix, words in kinds.items() if path.startswith(prefix)), "")
    return {"name": path, "hint": "From the harness" if path in CONTROLS else kind}


def _read(form: QueryDict, current: dict[str, Any]) -> dict[str, Any]:
    """The whole config. Keys that the form has no field for stay as they are."""
    if "config" in form:
        config = fields.json_value(form, "config")
        if not isinstance(config, dict):
            raise Refused("Write the config as a JSON object.", field="config")
        return config
    given = {key: form.get(key) if form.get(key, "").strip() else None for key in _TEXT}
    tools = [jsontext.parse(entry) for entry in form.getlist("tool")] + form.get("tools", "").split()
    config = current | given | {key: fields.json_value(form, key) for key in _JSON} | {"tools": tools or None}
    return {key: value for key, value in config.items() if value is not None}
