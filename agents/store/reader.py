"""The reader's view of a session: answered questions, their answers, and summaries."""

from collections.abc import Iterator

from agents.harness.conversation import summary_text
from agents.harness.turns import Turn, is_record, text_of
from agents.models import Session
from agents.store.history import history_of


def readable_indexes(session: Session, archive_depth: int) -> list[int]:
    """With that many of the newest compaction records opened onto what they replaced."""
    closed = session.records[: max(len(session.records) - archive_depth, 0)]
    start = closed[-1] if closed else 0
    history = history_of(session)
    kept = history.entry(start).get("kept", []) if closed else []
    kinds = (history.pick(kept) + history[start:]).columns("kind")
    indexes, unanswered = closed[-1:], []
    for index, (kind,) in zip([*kept, *range(start, session.size)], kinds, strict=True):
        if kind == "user":
            unanswered.append(index)
        elif kind == "answer" and unanswered:
            indexes += [*unanswered, index]
            unanswered = []
    return list(indexes)


def messages(session: Session, indexes: list[int]) -> Iterator[dict[str, str]]:
    return map(_message, history_of(session).pick(indexes).entries())


def _message(entry: Turn) -> dict[str, str]:
    if is_record(entry):
        return {"role": "assistant", "content": summary_text(entry)}
    return {"role": entry["role"], "content": text_of(entry)}
