"""Chatting with an agent from its pages, and what it is doing meanwhile."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import jsontext
from agents.api.http import caller_of
from agents.errors import Refused
from agents.models import Agent, Job, Session
from agents.runtime import execute
from agents.runtime.recorder import text_topic
from agents.store import cycles, timeline
from agents.store.threads import db
from agents.web.kit import stream
from agents.web.kit.models import model_here
from agents.web.kit.routes import AGENT, SESSION, go, ref_of, route, show, url_of
from agents.web.kit.slots import Context, fill

_WAITING = 5

stream.forward("status", lambda user, agent: [cycles.topic(agent.pk)] if agent else [])
stream.forward_latest("text", lambda session: text_topic(session.pk))


def can_chat(agent: Agent, session: Session | None) -> bool:
    """A recording stays as its program made it, so it is carried on only in a fork."""
    recording = agent.settings.is_recorded and not (session and session.relation == "fork")
    return agent.status != Agent.Status.TERMINATED and not recording


def _foot(page: Context) -> Context | None:
    return _activity(page["agent"], page["session"]) if can_chat(page["agent"], page["session"]) else None


fill("transcript-foot", "chat/foot.html", _foot)


@route(AGENT + "chat/", "POST")
@route(SESSION + "chat/", "POST")
async def send(request: HttpRequest, agent: Agent, session: Session | None) -> HttpResponse:
    if not (message := request.POST.get("message", "")).strip():
        raise Refused("Write a message first.", field="message")
    # The cycle would fail, and that suspends the agent for all of its sessions.
    if problem := (await model_here(agent, session)).problem:
        raise Refused(f"A chat needs a model. {problem} Choose one in the agent's config.", field="message")
    started = await execute.start(
        caller_of(request), "v/ops/agent/chat", {**ref_of(agent, session), "message": message}
    )
    if started.job.status == Job.Status.FAILED:
        raise Refused(started.job.error or "")
    if session:
        return HttpResponse(status=204, headers={"HX-Trigger": "sent"})
    return go(request, await db(lambda: url_of(agent.sessions.get(pk=started.job.session_id or 0))))


@route(SESSION + "chat/")
def activity(request: HttpRequest, agent: Agent, session: Session) -> HttpResponse:
    return show(request, "chat/activity.html", _activity(agent, session))


@route(SESSION + "chat/stop/", "POST")
async def stop(request: HttpRequest, session: Session) -> HttpResponse:
    for job_id in await db(lambda: [*_chats(session)]):
        await execute.cancel(caller_of(request), job_id)
    return HttpResponse(status=204)


def _chats(session: Session) -> Any:
    """The jobs that wait on this session and that its owner may cancel."""
    waiting = Job.objects.filter(jid__in=session.work.values("jid"), user=session.agent.owner_id)
    return waiting.values_list("jid", flat=True)


def _activity(agent: Agent, session: Session) -> Context:
    last = timeline.of(agent).filter(session=session).defer("detail").last()
    waiting = session.work.filter(cycles=0).order_by("pk").values_list("content", flat=True)[:_WAITING]
    return {
        "agent": agent,
        "session": session,
        "base": url_of(session),
        "waiting": [jsontext.as_text(content)[:200] for content in waiting],
        "stoppable": session.busy and _chats(session).exists(),
        "failure": last and last.failed and not session.busy and (last.detail or {}).get("error"),
    }
