"""All that is stored of a session, as Venue's own format holds it."""

from collections.abc import Iterator
from typing import Any

from agents import jsontext
from agents.errors import NotFound
from agents.formats import titles
from agents.formats.writers.masking import Mask
from agents.harness.flavours import RECORDED
from agents.models import Session
from agents.store import notes
from agents.store.history import History, history_of

_BATCH = 200


def about(session: Session, mask: Mask | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The agent, and the session without its conversation."""
    kept = session.notes.filter(key__in=[*notes.SETUP, notes.SUPPLIED, notes.RAW, notes.CONFIG])
    by_index: dict[int, dict[str, Any]] = {0: {}}
    for index, key, value in kept.order_by("index", "key").values_list("index", "key", "value"):
        if value is not None:
            by_index.setdefault(index, {})[key] = value
    opening = by_index.pop(0)
    file_config, config = opening.pop(notes.CONFIG, None), session.agent.config
    if file_config and config == {"operation": RECORDED.path}:
        config = file_config  # The agent adds nothing of its own, so the file goes out as it came in.
    changes = [{"index": index, **setup} for index, setup in by_index.items()]
    # A title that was cut short may end in part of a secret, which no pattern would find.
    is_cut = session.title and (session.title.endswith("…") or len(session.title) >= titles.MAX_LENGTH - 1)
    facts = {
        "title": None if mask and is_cut else session.title,
        "program": session.program,
        **opening,
        "setups": changes or None,
    }
    facts = {key: value for key, value in facts.items() if value is not None}
    agent = {"agentId": session.agent.name, "config": config}
    if mask:
        agent, facts = mask.record(agent), mask.record(facts)
    return agent, {"sessionId": session.sid, **facts}


def bodies(history: History) -> Iterator[str]:
    """Each entry's JSON. A session that is deleted meanwhile must not pass for a shorter one."""
    for start in range(0, len(history), _BATCH):
        stretch = history[start : start + _BATCH]
        found = [body for (body,) in stretch.columns("body")]
        if len(found) < len(stretch):
            raise NotFound("Session deleted")
        yield from found


def venue(session: Session, mask: Mask | None) -> Iterator[bytes]:
    from agents.formats.writers import venue as writer

    def shown(body: str) -> bytes:
        return jsontext.encode(mask.record(jsontext.loads(body))) if mask else body.encode()

    history, nested = history_of(session), session.records[-writer.NESTED_RECORDS :]
    agent, facts = about(session, mask)
    records = list(map(shown, bodies(history.pick(nested))))
    closing = set(nested)
    entries = (None if index in closing else shown(body) for index, body in enumerate(bodies(history)))
    yield from writer.write(agent, facts, records, entries)
