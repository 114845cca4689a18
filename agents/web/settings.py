"""The settings page: which providers and tool servers can be reached, and how to add one."""

from django.http import HttpRequest, HttpResponse

from agents import config
from agents.api.http import caller_of
from agents.errors import Refused
from agents.models.agents import OPERATOR
from agents.outbound import providers
from agents.runtime import served
from agents.runtime.models import endpoint_for
from agents.web.kit.routes import route, run, show

_PROVIDER = """[providers.ollama]
url = "http://localhost:11434/v1"
model = "qwen3"
# key_env = "MY_API_KEY\""""

_SERVER = """[mcp.shop]
command = "python"
args = ["/path/to/shop_tools.py"]"""


def usable_providers(user: str) -> dict[str, providers.Endpoint]:
    usable = {}
    for path in providers.endpoints():
        try:
            usable[path] = endpoint_for(user, path)
        except Refused:
            continue
    return usable


@route("settings/")
def page(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    context = {
        "providers": usable_providers(caller.user),
        "servers": served.granted(caller.user),
        "did": caller.did,
        "file": caller.user == OPERATOR and config.home() / "venue.toml",
        "default_model": config.settings().default_model,
        "provider_example": _PROVIDER,
        "server_example": _SERVER,
    }
    return show(request, "settings/page.html", context)


@route("settings/providers/<name>/")
async def provider(request: HttpRequest, name: str) -> HttpResponse:
    endpoint = endpoint_for(caller_of(request).user, f"v/ops/langchain/{name}")
    return show(request, "settings/provider.html", {"probe": await providers.probe(endpoint)})


@route("settings/servers/")
async def servers(request: HttpRequest) -> HttpResponse:
    context = await run(request, "tools/servers") | {"operator": caller_of(request).user == OPERATOR}
    return show(request, "settings/servers.html", context)


@route("settings/servers/", "POST")
async def restart(request: HttpRequest) -> HttpResponse:
    await run(request, "tools/restart", name=request.POST.get("name", ""))
    return await servers(request)
