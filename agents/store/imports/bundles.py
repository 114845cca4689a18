"""Spans as they are kept: first in deliveries, and then in one bundle for each conversation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import zstandard
from django.db import transaction
from django.dispatch import receiver

from agents import jsontext
from agents.harness.world import now_ms
from agents.models import Agent, Session
from agents.models.imports import Bundle, BundleName, Delivery, Origin
from agents.store import bulk, erasure, events
from agents.store.imports.matching import hashed

DELIVERED = "traces/delivered"

_DELIVERY_SPANS = 512
_NAMES_PER_QUERY = 5000
_FRUITLESS_MS = 24 * 3600 * 1000
_LONG = 2**20  # Bytes, past which a repeated prompt lies beyond the usual window.

Span = Any  # See agents.formats.readers.otlp.


@dataclass
class Group:
    """Spans that belong together, and the bundles that hold the earlier ones."""

    spans: list[Span] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # Those that no bundle has yet.
    bundles: list[Bundle] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # Of the origins of the sessions that it now gives.
    packed: bytes = b""

    @property
    def former_keys(self) -> set[str]:
        return {key for bundle in self.bundles for key in bundle.keys or ()}


def pack(spans: Sequence[Span]) -> bytes:
    text = jsontext.encode(spans)
    if len(text) < _LONG:
        return zstandard.compress(text, 1)
    far = zstandard.ZstdCompressionParameters.from_level(1, window_log=25, enable_ldm=1)
    return zstandard.ZstdCompressor(compression_params=far).compress(text)


def unpack(packed: bytes | memoryview) -> list[Span]:
    spans: list[Span] = jsontext.loads(zstandard.decompress(packed))
    return spans


def deliver(spans_by_agent: Iterable[tuple[Agent, Sequence[Span]]]) -> None:
    deliveries = [
        Delivery(agent=agent, spans=pack(spans[start : start + _DELIVERY_SPANS]))
        for agent, spans in spans_by_agent
        for start in range(0, len(spans), _DELIVERY_SPANS)
    ]
    with transaction.atomic():
        bulk.insert(deliveries)
    events.announce(DELIVERED)


def gather(agent: Agent, tied: Sequence[tuple[Span, list[str]]]) -> list[Group]:
    """Group new spans, each given with what ties it to others, and find the bundles that they join."""
    hashes = {tie: hashed(agent.pk, tie) for _, ties in tied for tie in ties}
    known = dict(_bundle_ids(list(hashes.values())))
    links: dict[str | int, str | int] = {}

    def root(name: str | int) -> str | int:
        while (parent := links.get(name, name)) != name:
            links[name] = links.get(parent, parent)
            name = parent
        return name

    for name, bundle_id in known.items():
        links[name] = bundle_id
    for _, (first, *others) in tied:
        for other in others:
            links[root(hashes[other])] = root(hashes[first])
    groups: dict[str | int, Group] = defaultdict(Group)
    for bundle in Bundle.objects.filter(pk__in=set(known.values())).order_by("pk"):
        groups[root(bundle.pk)].bundles.append(bundle)
    for span, ties in tied:
        groups[root(hashes[ties[0]])].spans.append(span)
    for name in hashes.values():
        if name not in known:
            groups[root(name)].names.add(name)
    return list(groups.values())


def are_current(groups: Sequence[Group]) -> bool:
    """Whether their bundles are as they were read. Call it in the transaction that saves them."""
    read = {bundle.pk: bundle.updated for group in groups for bundle in group.bundles}
    return dict(Bundle.objects.select_for_update().filter(pk__in=read).values_list("pk", "updated")) == read


def save(agent: Agent, groups: Sequence[Group]) -> None:
    kept, names = [], []
    for group in groups:
        bundle, *merged = group.bundles or [Bundle(agent=agent)]
        if merged:
            BundleName.objects.filter(bundle__in=merged).update(bundle=bundle)
            Bundle.objects.filter(pk__in=[other.pk for other in merged]).delete()
        names.append(group.names | (set(group.keys) - group.former_keys))
        bundle.spans, bundle.keys, bundle.updated = group.packed, group.keys or None, now_ms()
        kept.append(bundle)
    bulk.update([bundle for bundle in kept if bundle.pk], ["spans", "keys", "updated"])
    Bundle.objects.bulk_create([bundle for bundle in kept if not bundle.pk])
    rows = [BundleName(name, bundle.pk) for bundle, own in zip(kept, names, strict=True) for name in own]
    bulk.insert(rows, or_skip=True)


def drop_fruitless() -> None:
    """Spans that told of no model call or tool, once it is too late for more of their trace to come."""
    old = Bundle.objects.filter(keys=None, updated__lt=now_ms() - _FRUITLESS_MS).values_list("pk", flat=True)
    while batch := list(old[:500]):
        Bundle.objects.filter(pk__in=batch).delete()


def _bundle_ids(names: list[str]) -> Iterator[tuple[str, int]]:
    for start in range(0, len(names), _NAMES_PER_QUERY):
        found = BundleName.objects.filter(name__in=names[start : start + _NAMES_PER_QUERY])
        yield from found.values_list("name", "bundle")


@receiver(erasure.erasing)
def _erase(sender: Session, **_: Any) -> None:
    """A session's spans go with it. Others made from the same spans stay, and can no longer be revised."""
    key = Origin.objects.filter(session=sender).values("key")
    for bundle in Bundle.objects.filter(bundlename__name__in=key).defer("spans"):
        Origin.objects.filter(key__in=bundle.keys or ()).delete()
        bundle.delete()
