"""Each page's one stream of events. An event named `held` reaches `hx-trigger="held from:body"`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable

from django.http import HttpRequest, StreamingHttpResponse

from agents import jsontext
from agents.api.http import caller_of
from agents.models import Agent, Session
from agents.store import events
from agents.store.threads import db
from agents.web.kit.routes import AGENT, SESSION, route

# From the user's name and the page's agent, if it has one, to the store's topics.
Topics = Callable[[str, Agent | None], Iterable[str]]

_QUIET_S = 20
_GATHER_S = 0.05

_sources: dict[str, Topics] = {}
_latest: dict[str, Callable[[Session], str]] = {}


def forward(event: str, topics: Topics) -> None:
    _sources[event] = topics


def forward_latest(event: str, topic: Callable[[Session], str]) -> None:
    """For a session's page, where each event makes the one before it worthless."""
    _latest[event] = topic


@route("events/")
@route(AGENT + "events/")
@route(SESSION + "events/")
async def stream(
    request: HttpRequest, session: Session | None, agent: Agent | None = None
) -> StreamingHttpResponse:
    user = caller_of(request).user
    names = await db(lambda: [(topic, name) for name, of in _sources.items() for topic in of(user, agent)])
    names += [(topic(session), name) for name, topic in _latest.items()] if session else []
    missed = "Last-Event-ID" in request.headers
    return StreamingHttpResponse(_events(names, session, missed), content_type="text/event-stream")


async def _events(names: list[tuple[str, str]], session: Session | None, missed: bool) -> AsyncIterator[str]:
    with events.listening(events.STOPPING, *(topic for topic, _ in names)) as heard:
        # The page was drawn before anyone listened, so it is told how large its session is by now.
        size = await db(_size, session) if session else None
        yield f"id: 1\nevent: connected\ndata: {jsontext.dumps(size)}\n\n"
        if missed:  # While the tab was hidden or the server away, anything may have happened.
            yield "".join(f"event: {name}\ndata: null\n\n" for name in {name for _, name in names})
        while True:
            if not (news := await heard.within(_QUIET_S)):
                yield ":\n\n"
                continue
            if (events.STOPPING, None) in news:
                return
            named = [(name, data) for said, data in news for topic, name in names if topic == said]
            last = {name if name in _latest else repr((name, data)): (name, data) for name, data in named}
            yield "".join(f"event: {name}\ndata: {jsontext.dumps(data)}\n\n" for name, data in last.values())
            await asyncio.sleep(_GATHER_S)


def _size(session: Session) -> int | None:
    return Session.objects.filter(pk=session.pk).values_list("size", flat=True).first()
