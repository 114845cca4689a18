"""Spans become sessions. They are saved as they arrive, and then read together with those before them."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import itemgetter

from django.db.models.functions import Length

from agents.errors import Refused
from agents.formats.transcript import Transcript
from agents.models import Agent
from agents.models.imports import Delivery, Origin
from agents.runtime.importing import agent_named
from agents.store import agents, erasure, events, imports
from agents.store.imports import bundles
from agents.store.imports.bundles import Group, Span
from agents.store.imports.growing import giving_way, is_as_imported
from agents.store.imports.matching import key_of
from agents.store.imports.spool import spooled
from agents.store.threads import db

logger = logging.getLogger(__name__)

_UNNAMED = "unknown_service"  # As OpenTelemetry's SDKs call it.
_MAX_SERVICES = 100
_BATCH_SPANS = 2500
_BATCH_PACKED = 2_000_000  # Bytes.
_TIDY_S = 30
_LULL_S = 0.02
_LONGEST_BURST_S = 1
_BRISK_S = 0.5
_LONGEST_REST_S = 5

_arriving: set[object] = set()  # One for each request that is being received.


@contextmanager
def arriving() -> Iterator[None]:
    _arriving.add(mark := object())
    try:
        yield
    finally:
        _arriving.remove(mark)


def receive(spans: Sequence[Span], sender: str | Agent) -> None:
    """`sender` is a user's name, or the one agent that a proxy key submits to."""
    if isinstance(sender, Agent):
        return bundles.deliver([(sender, spans)])
    by_service = defaultdict(list)
    for span in spans:
        by_service[span["service"] or _UNNAMED].append(span)
    if len(by_service) > _MAX_SERVICES:
        raise Refused(f"One request may hold at most {_MAX_SERVICES} values of service.name")
    return bundles.deliver([(agent_named(sender, service), own) for service, own in by_service.items()])


async def attend() -> None:
    """Read deliveries until cancelled, and clear up after imports and servers that died.

    A conversation is read whole each time, so this waits for a burst of spans to end, and rests after
    a long reading.
    """
    tidied = -float("inf")
    with events.listening(bundles.DELIVERED) as heard:
        while True:
            began = time.monotonic()
            try:
                while await db(read_deliveries):
                    pass
                if began - tidied >= _TIDY_S:
                    tidied = began
                    await db(imports.sweep)
                    await db(bundles.drop_fruitless)
            except Exception:
                logger.exception("Could not read spans or clear up after an import; trying again later")
            await asyncio.sleep(min(time.monotonic() - began - _BRISK_S, _LONGEST_REST_S))
            with suppress(TimeoutError):
                await asyncio.wait_for(heard.get(), _TIDY_S)
                await asyncio.wait_for(_lull(heard), _LONGEST_BURST_S)


async def _lull(heard: events.Heard) -> None:
    while True:
        await asyncio.sleep(_LULL_S)
        if not (heard.so_far() or _arriving):
            return


def read_deliveries() -> bool:
    """One batch for each agent that has any. Returns whether any was taken."""
    taken = False
    for agent in Agent.objects.filter(pk__in=Delivery.objects.values("agent")):
        try:
            _read_batch(agent)
            taken = True
        except Refused as refusal:  # Such as a session in which a cycle is running.
            logger.warning("Spans for %s have to wait: %s", agent.name, refusal)
        except Exception:
            logger.exception("Could not read the spans for %s; trying again later", agent.name)
    return taken


def _read_batch(agent: Agent) -> None:
    from agents.formats.readers import otlp

    waiting, taken, weight = Delivery.objects.filter(agent=agent).order_by("pk"), [], 0
    spans: list[Span] = []
    for delivery, size in waiting.values_list("pk", Length("spans"))[:_BATCH_SPANS]:
        if len(spans) >= _BATCH_SPANS or weight >= _BATCH_PACKED:
            break
        taken.append(delivery)
        weight += size
        for packed in waiting.filter(pk=delivery).values_list("spans", flat=True):
            spans += bundles.unpack(packed)
    tied = [(span, [f"trace {span['traceId']}", *(f"tie {t}" for t in otlp.ties_of(span))]) for span in spans]
    groups = bundles.gather(agent, tied)
    transcripts = [transcript for group in groups for transcript in _settle(agent, group)]
    with giving_way(), agents.locked(agent):
        # Otherwise another server got there first, or a session was deleted meanwhile.
        if waiting.filter(pk__in=taken).count() == len(taken) and bundles.are_current(groups):
            _store(agent, groups, transcripts)
            Delivery.objects.filter(pk__in=taken).delete()


def _settle(agent: Agent, group: Group) -> list[Transcript]:
    """Read a group's new spans with its earlier ones, and make it ready to be saved."""
    from agents.formats.readers import otlp

    earlier = [span for bundle in group.bundles for span in bundles.unpack(bundle.spans)]
    distinct = {(span["traceId"], span["spanId"]): span for span in (*earlier, *group.spans)}
    spans = sorted(distinct.values(), key=itemgetter("start"))
    group.packed = bundles.pack(spans)
    transcripts = otlp.transcripts_of(spans)
    group.keys = [key_of(agent, transcript.key) for transcript in transcripts]
    return transcripts


def _store(agent: Agent, groups: list[Group], transcripts: list[Transcript]) -> None:
    """A late span can join two sessions, or show one to be another's subagent. Then a key goes."""
    given = {key for group in groups for key in group.former_keys}
    gone = given - {key for group in groups for key in group.keys}
    former = {key: group.former_keys & gone for group in groups for key in group.keys}
    bundles.save(agent, groups)
    with spooled(transcripts) as spool:
        list(imports.Storing(agent, spool, revised=given, former=former).run())
    for origin in Origin.objects.filter(key__in=gone).select_related("session"):
        Origin.objects.filter(pk=origin.pk).delete()  # First, or the session would take the spans with it.
        if is_as_imported(origin.session, origin):
            erasure.delete_session(origin.session)
