"""Declaring a page's view: its path, the authority that it needs, and how a refusal is shown."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path

from agents import jsontext
from agents.api.http import caller_of, json_response
from agents.errors import NotFound, Refused
from agents.models import Agent, Session
from agents.runtime import authority, execute
from agents.runtime.address import url_for
from agents.store import sessions
from agents.store.threads import db

View = TypeVar("View", bound=Callable[..., Any])

AGENT = "agents/<agent>/"
SESSION = AGENT + "sessions/<session>/"

_views: dict[str, dict[str, Callable[..., Any]]] = {}


def route(pattern: str, method: str = "GET") -> Callable[[View], View]:
    """The view gets `<agent>` and `<session>` as the caller's own Agent and Session, if it asks for them.

    A plain function runs on a store thread. An async one reaches the store through `db`.
    """

    def declare(view: View) -> View:
        _views.setdefault(pattern, {})[method] = view
        return view

    return declare


def patterns() -> list[URLPattern]:
    return [path(pattern, _dispatcher(views)) for pattern, views in _views.items()]


def show(request: HttpRequest, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    """Whole pages read the store for their slots, so from an async view call this through `db`."""
    return HttpResponse(jsontext.printable(render_to_string(template, context, request)), status=status)


def go(request: HttpRequest, url: str) -> HttpResponse:
    if is_partial(request):
        return HttpResponse(headers={"HX-Redirect": url})
    return HttpResponseRedirect(url, status=303)


def reload_page() -> HttpResponse:
    return HttpResponse(headers={"HX-Refresh": "true"})


async def run(request: HttpRequest, op: str, /, **given: Any) -> Any:
    """Run `v/ops/<op>` as the signed-in user."""
    return await execute.run(caller_of(request), f"v/ops/{op}", given)


async def called(function: Callable[..., Any], *args: Any) -> Any:
    """An async function here, and a plain one on a store thread."""
    return await (function(*args) if inspect.iscoroutinefunction(function) else db(function, *args))


def is_partial(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def url_of(thing: Agent | Session, rest: str = "", /, **query: Any) -> str:
    agent, sid = (thing.agent, thing.sid) if isinstance(thing, Session) else (thing, None)
    return url_for(agent.name, sid, rest, **query)


def ref_of(agent: Agent, session: Session | None) -> dict[str, str]:
    """The keys by which an operation's input names them."""
    return {"agentId": agent.name} | ({"sessionId": session.sid} if session else {})


def refusal(request: HttpRequest, error: Refused, status: int | None = None) -> HttpResponse:
    """A page of its own, or for a part of a page the message that its script puts beside the field."""
    status = status or (404 if isinstance(error, NotFound) else error.status)
    if is_partial(request):
        return json_response({"error": str(error), "field": error.field}, status)
    return show(request, "error.html", {"message": str(error), "status": status}, status)


def own_agent(request: HttpRequest, name: str) -> Agent:
    return authority.agent_for(caller_of(request), authority.ADMINISTER, name)


def own_session(agent: Agent, session_id: str) -> Session:
    if session := sessions.find(agent, session_id):
        return session
    raise NotFound(f"Agent {agent.name} has no session {session_id[:66]}. It may have been deleted.")


def _dispatcher(views: dict[str, Callable[..., Any]]) -> Callable[..., Any]:
    wanted = {method: set(inspect.signature(view).parameters) for method, view in views.items()}

    async def dispatch(request: HttpRequest, **named: Any) -> Any:
        method = "GET" if request.method == "HEAD" else request.method or ""
        if method not in views:
            refused = await db(refusal, request, Refused(f"This address takes {' or '.join(views)}"), 405)
            refused["Allow"] = ", ".join(views)
            return refused
        view = views[method]

        def arguments() -> dict[str, Any]:
            return {key: value for key, value in _found(request, named).items() if key in wanted[method]}

        try:
            if inspect.iscoroutinefunction(view):
                return await view(request, **await db(arguments))
            return await db(lambda: view(request, **arguments()))
        except Refused as error:
            return await db(refusal, request, error)

    return dispatch


def _found(request: HttpRequest, named: dict[str, Any]) -> dict[str, Any]:
    found = {"session": None, **named}
    if "agent" in named:
        found["agent"] = agent = own_agent(request, named["agent"])
        if "session" in named:
            found["session"] = own_session(agent, named["session"])
    return found
