"""All that is stored of a session, as Venue's own format holds it."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q

from agents import jsontext
from agents.errors import NotFound
from agents.formats import titles
from agents.formats.writers.masking import Mask
from agents.harness.flavours import RECORDED
from agents.models import Session
from agents.store import notes
from agents.store.history import History, history_of

_BATCH = 200
_NOTES = (*notes.SETUP, notes.SUPPLIED, notes.RAW, notes.WARNINGS, notes.CONFIG)


def about(session: Session, mask: Mask | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The agent, and the session without its conversation."""
    kept = session.notes.filter(key__in=_NOTES)
    by_index: dict[int, dict[str, Any]] = {0: {}}
    for index, key, value in kept.order_by("index", "key").values_list("index", "key", "value"):
        if value is not None:
            by_index.setdefault(index, {})[key] = notes.get(session, key, index) if key == "system" else value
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
        "created": session.created,
    }
    facts = {key: value for key, value in facts.items() if value is not None}
    agent = {"agentId": session.agent.name, "config": config}
    if mask:
        agent, facts = mask.record(agent), mask.record(facts)
    if session.side_usage:
        facts["sideUsage"] = {mask.text(m) if mask else m: used for m, used in session.side_usage.items()}
    if parent := session.parent:
        facts["parent"] = {
            "sessionId": parent.sid,
            "relation": session.relation,
            "index": session.parent_index,
        }
    return agent, {"sessionId": session.sid, **facts}


def subagents(session: Session) -> Iterator[tuple[Session, Session]]:
    """Each session that worked for this one, at any depth, after the one that it worked for."""
    pending, seen = [session], {session.pk}
    for caller in pending:  # The list grows as they are found.
        # A fork shares its source's results, and so their subagents.
        linking = history_of(caller).where(kind="tool", body__contains='"subagent":"')
        named = [turn.get("subagent") for turn in history_of(caller).pick(linking).entries()]
        found = Q(parent=caller, relation="subagent") | Q(sid__in=named)
        for child in Session.objects.filter(found, agent=session.agent, hidden=False).order_by("pk"):
            if child.pk not in seen:
                seen.add(child.pk)
                pending.append(child)
                yield caller, child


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
    helpers = (
        (about(child, mask)[1] | {"subagentOf": caller.sid}, map(shown, bodies(history_of(child))))
        for caller, child in subagents(session)
    )
    yield from writer.write(agent, facts, records, entries, helpers)
