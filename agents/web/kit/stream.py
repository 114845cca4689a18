"""Each page's one stream of events. An event named `held` reaches `hx-trigger="held from:body"`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable

from django.http import HttpRequest, StreamingHttpResponse

from agents import jsontext
from agents.api.http import caller_of
from agents.models import Agent
from agents.store import events
from agents.store.threads import db
from agents.web.kit.routes import route

# From the user's name and the page's agent, if it has one, to the store's topics.
Topics = Callable[[str, Agent | None], Iterable[str]]

_QUIET_S = 20
_GATHER_S = 0.05

_sources: dict[str, Topics] = {}


def forward(event: str, topics: Topics) -> None:
    _sources[event] = topics


@route("events/")
@route("agents/<agent>/events/")
async def stream(request: HttpRequest, agent: Agent | None = None) -> StreamingHttpResponse:
    user = caller_of(request).user
    names = await db(lambda: [(topic, name) for name, of in _sources.items() for topic in of(user, agent)])
    missed = "Last-Event-ID" in request.headers
    return StreamingHttpResponse(_events(names, missed), content_type="text/event-stream")


async def _events(names: list[tuple[str, str]], missed: bool) -> AsyncIterator[str]:
    with events.listening(*(topic for topic, _ in names)) as heard:
        yield "id: 1\nevent: connected\ndata: null\n\n"
        if missed:  # While the tab was hidden or the server away, anything may have happened.
            yield "".join(f"event: {name}\ndata: null\n\n" for name in {name for _, name in names})
        while True:
            try:
                news = [await asyncio.wait_for(heard.get(), _QUIET_S)]
            except TimeoutError:
                yield ":\n\n"
                continue
            news += [heard.get_nowait() for _ in range(heard.qsize())]
            messages = (
                f"event: {name}\ndata: {jsontext.dumps(data)}\n\n"
                for heard_topic, data in news
                for topic, name in names
                if topic == heard_topic
            )
            yield "".join(dict.fromkeys(messages))
            await asyncio.sleep(_GATHER_S)
