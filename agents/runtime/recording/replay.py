"""Answering a program from a recording, for as long as it asks what it asked before."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import Any, cast

from agents import jsontext
from agents.analysis.recording import likeness
from agents.analysis.recording.marks import mark
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.formats.wire.fields import kept
from agents.harness.turns import ToolCall, Turn, is_record
from agents.models import Session
from agents.models.proxy import Held, ProxyKey, Track
from agents.runtime.recording.recorder import ModelCall
from agents.store import notes, sent
from agents.store.history import history_of, visible

UNTIL, DIFFERS, ENDED, TOOL = "until", "differs", "ended", "tool"  # Why a replay stops.

_REPLIES = {"kind__in": ("assistant", "answer"), "failed": False}
_COMPANIONS = 100
_SHOWN = 10  # Differences.


@dataclass
class Replay:
    """A run's replay and how far it has got, as kept on its key."""

    sessions: list[int]  # The one that was asked for, then the others that its run recorded.
    until: int | None = None
    allow: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    following: dict[str, int] = field(default_factory=dict)  # By session: the index after its last reply.
    accepted: list[int] = field(default_factory=list)  # Differences that the user has let pass.
    last: list[int] | None = None  # The digest, session and index of the call that was answered last.
    answered: int = 0
    live: bool = False  # The user has asked for the model.


@dataclass(frozen=True)
class Verdict:
    reply: Turn | None = None  # The recorded one, which is offered even where the replay stops.
    stop: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)


def companions(session: Session) -> list[int]:
    """A program's side calls and other agents are sessions of their own, which it will ask for too."""
    runs = ProxyKey.objects.filter(tracks__session=session, run__isnull=False)
    others = Track.objects.filter(key__in=runs).exclude(session=session).order_by("pk")
    found, level = [session.pk, *others.values_list("pk", flat=True)[:_COMPANIONS]], [session.pk]
    while level:  # A log has no run, but knows its subagents.
        subagents = Session.objects.filter(parent__in=level, relation="subagent", hidden=False).exclude(
            pk__in=found
        )
        level = list(subagents.order_by("pk").values_list("pk", flat=True)[: _COMPANIONS + 1 - len(found)])
        found += level
    return found


def calls_ahead(replay: Replay) -> Iterator[tuple[Session, int, ToolCall]]:
    """The tool calls that the program will be handed, and so will really run."""
    for session in _sessions(replay):
        history = history_of(session)[: _limit(replay, session)]
        indexes = list(history.where(calls__isnull=False, **_REPLIES))
        for index, turn in zip(indexes, history.pick(indexes).entries(), strict=True):
            yield from ((session, index, call) for call in turn["toolCalls"])


def tools_ahead(replay: Replay) -> Counter[str]:
    return Counter(call["name"] for _, _, call in calls_ahead(replay))


def load(key: ProxyKey) -> Replay | None:
    """Call it in the transaction that will save it."""
    state = ProxyKey.objects.filter(pk=key.pk).select_for_update().values_list("replay", flat=True).first()
    return Replay(**state) if state else None


def _save(key: ProxyKey, replay: Replay) -> None:
    ProxyKey.objects.filter(pk=key.pk).update(replay=asdict(replay))


def decide(replay: Replay, call: ModelCall) -> Verdict:
    nearest: tuple[Session, int, list[likeness.Difference]] | None = None
    sessions = _sessions(replay)
    for session in sessions:
        if (index := _next_reply(replay, session, call)) is None:
            continue
        found = [
            each for each in _differences(replay, session, index, call) if each.digest not in replay.accepted
        ]
        if not found:
            return _answer(replay, call, session, index)
        if nearest is None or len(found) < len(nearest[2]):
            nearest = session, index, found
    if replay.last and replay.last[0] == call.digest:
        for session in (each for each in sessions if each.pk == replay.last[1]):
            return _answer(replay, call, session, replay.last[2])
    if nearest is None:
        return Verdict(stop=ENDED)
    session, index, found = nearest
    detail = {
        "diff": likeness.as_diff(found),
        "differences": [each.shown() for each in found[:_SHOWN]],
        "digests": [each.digest for each in found],
    }
    return Verdict(_reply(session, index)[0], DIFFERS, detail | _where(session, index))


def released(held: Held, reply: Turn | None) -> bool:
    """Carry on from a stop at a request. Returns whether the reply is the recorded one."""
    replay, recorded = load(held.key), held.detail.get("assistant")
    as_recorded = bool(reply and recorded and mark(reply) == mark(recorded))
    if replay:
        replay.live = reply is None
        if "step" in held.detail:
            session, following = held.detail["step"]
            replay.following[str(session)] = following
            replay.accepted += held.detail.get("digests", ()) if as_recorded else ()
            replay.answered += as_recorded
        _save(held.key, replay)
    return as_recorded


def _sessions(replay: Replay) -> list[Session]:
    found = Session.objects.select_related("agent").in_bulk(replay.sessions)
    return [found[pk] for pk in replay.sessions if pk in found]


def _limit(replay: Replay, session: Session) -> int:
    return replay.until if replay.until is not None and session.pk == replay.sessions[0] else session.size


def _next_reply(replay: Replay, session: Session, call: ModelCall) -> int | None:
    history, start = history_of(session), replay.following.get(str(session.pk))
    if start is None:  # A first request may bring replies of its own: examples, or a saved conversation.
        start = next(
            islice(history.where(**_REPLIES), call.reading.marks.roles.count(b"a"), None), session.size
        )
    replies = [start + index for index in history[start:].where(**_REPLIES)]
    # The reply to a call has its request. One before it was put there by the program.
    asked = set(sent.indexes(session, start, start + 50))
    return next((index for index in replies if index in asked), replies[0] if replies else None)


def _reply(session: Session, index: int) -> tuple[Turn, int]:
    """The reply as one turn, and the index after it."""
    turn = history_of(session).entry(index)
    whole = kept(turn, "whole")
    reply = {key: value for key, value in whole.get("reply", turn).items() if key not in ("source", "ms")}
    return cast(Turn, reply), index + whole.get("turns", 1)


def _where(session: Session, index: int) -> dict[str, Any]:
    place = {"agentId": session.agent.name, "sessionId": session.sid, "index": index}
    return {"recorded": place, "step": [session.pk, _reply(session, index)[1]]}


def _answer(replay: Replay, call: ModelCall, session: Session, index: int) -> Verdict:
    reply, following = _reply(session, index)
    if index >= _limit(replay, session):
        return Verdict(reply, UNTIL, _where(session, index))
    replay.answered += replay.following.get(str(session.pk)) != following
    replay.following[str(session.pk)], replay.last = following, [call.digest, session.pk, index]
    _save(call.key, replay)
    names = dict.fromkeys(made["name"] for made in reply.get("toolCalls", ()))
    if unallowed := [name for name in names if name not in replay.allow]:
        return Verdict(reply, TOOL, {"tools": unallowed} | _where(session, index))
    return Verdict(reply, None, _where(session, index))


def _differences(
    replay: Replay, session: Session, index: int, call: ModelCall
) -> Iterator[likeness.Difference]:
    request = sent.request_at(session, index)
    if request and request.body == call.body and not call.reading.follows:
        return iter(())
    reply = history_of(session).entry(index)
    turns = None
    if request and not reply.get("raw", {}).get("editedRequest"):
        body = jsontext.loads(request.body)
        setup, turns = CODECS[request.format].read_request(body)
        setup = Setup(setup.system or "", setup.tools, setup.settings)
        turns = None if body.get("previous_response_id") or body.get("conversation") else turns
    else:  # A log's settings are too patchy to compare.
        setup = replace(notes.setup_at(session, index), settings=None)
    if turns is None:
        shown = (entry for entry in visible(session, index).entries() if not entry.get("silent"))
        turns = [{"role": "user", "content": e["summary"]} if is_record(e) else e for e in shown]
    return likeness.differences((setup, turns), (call.reading.setup, call.reading.turns), replay.ignore)
