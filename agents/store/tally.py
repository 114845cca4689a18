"""The counts that a session row keeps about its history."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from agents import jsontext
from agents.harness.turns import Turn, sum_tokens, text_of
from agents.models import Entry, Session
from agents.models.tallies import Tally
from agents.store import bulk
from agents.store.history import History, history_of

FIELDS = ["size", "records", "failures", "readable", "unanswered", "opening", "usage", "total_tokens"]
ASIDE = ["side_usage", "total_tokens"]
TITLE_LENGTH = 120
BLOCK = 128

LETTERS = {"user": "u", "answer": "a", "assistant": "c", "tool": "t", "system": "s", "record": "r"}
_ONLY_DIALOGUE = str.maketrans("", "", "cts")


def count(session: Session, facts: Iterable[tuple[Any, ...]]) -> None:
    """Add entries, each given as its `kind`, `failed` and `usage`."""
    _add(session, [_tally(facts)])


def count_aside(session: Session, reply: Turn) -> None:
    """Add the tokens of a reply that left no turn. The caller saves the fields in ASIDE."""
    if tokens := reply.get("tokens"):
        model = reply.get("model", "")
        session.side_usage |= {model: sum_tokens([session.side_usage.get(model), tokens])}
        _total(session)


def recount(session: Session, opening_known: bool = False) -> None:
    """`opening_known` says that the first user message is still the one in `session.opening`."""
    history = history_of(session)
    session.size = session.failures = session.readable = session.unanswered = 0
    session.records, session.usage = [], {}
    first_user = _add(session, list(_tallies(history))).find("u")
    if first_user < 0:
        session.opening = None
    elif not opening_known:
        session.opening = opening(history.pick([first_user]).entries())


def kinds(history: History) -> str:
    """The letter of each entry."""
    return "".join(tally.kinds for tally in _tallies(history))


def close_blocks(rows: Sequence[Entry]) -> None:
    """Count the blocks that were filled by writing these entries, whose ids run on from each other."""
    first = rows[0].id if rows else 0
    facts = [(row.kind, row.failed, row.usage) for row in rows]
    blocks = [
        _read(start, start + BLOCK) if start < first else _tally(facts[start - first :][:BLOCK], start)
        for start in range(first - first % BLOCK, first + len(rows) - BLOCK + 1, BLOCK)
    ]
    bulk.insert(blocks)


def forget(first: int, end: int) -> None:
    Tally.objects.filter(id__gt=first - BLOCK, id__lt=end).delete()


def opening(entries: Iterable[Turn]) -> str | None:
    first = next((entry for entry in entries if entry.get("role") == "user"), None)
    return None if first is None else one_line(text_of(first))


def one_line(text: str) -> str:
    words = text.split(maxsplit=TITLE_LENGTH)[:TITLE_LENGTH]
    return jsontext.printable(" ".join(word[:TITLE_LENGTH] for word in words)[:TITLE_LENGTH])


def _tallies(history: History) -> Iterator[Tally]:
    for first, end in history.spans:
        if end - first >= 2 * BLOCK:
            for block in bulk.select(Tally, "id >= %s AND id <= %s ORDER BY id", first, end - BLOCK):
                if first < block.id:
                    yield _read(first, block.id)
                yield block
                first = block.id + BLOCK
        if first < end:
            yield _read(first, end)


def _read(first: int, end: int) -> Tally:
    return _tally(History.of([(first, end)]).columns("kind", "failed", "usage"), first)


def _tally(facts: Iterable[tuple[Any, ...]], first: int = 0) -> Tally:
    rows = list(facts)
    letters = "".join(LETTERS[kind] for kind, _, _ in rows)
    usage = _by_model(usage for _, _, usage in rows if usage)
    return Tally(first, letters, sum(failed for _, failed, _ in rows), usage)


def _by_model(spent: Iterable[Sequence[Any]]) -> dict[str, Any]:
    counts: dict[str, list[Any]] = {}
    for model, tokens in spent:
        counts.setdefault(model, []).append(tokens)
    return {model: sum_tokens(each) for model, each in counts.items()}


def _add(session: Session, tallies: list[Tally]) -> str:
    letters = "".join(tally.kinds for tally in tallies)
    *folded, since = letters.split("r")
    for stretch in folded:
        session.size += len(stretch)
        session.readable, session.unanswered = session.turns, 0
        session.records = [*session.records, session.size]
        session.size += 1
    session.size += len(since)
    # A reader sees the user turns that were answered, and the first answer after each run of them.
    dialogue = "u" * session.unanswered + since.translate(_ONLY_DIALOGUE)
    answered = dialogue.rstrip("u")
    session.readable += answered.count("u") + answered.count("ua")
    session.unanswered = len(dialogue) - len(answered)
    session.failures += sum(tally.failures for tally in tallies)
    usages = [session.usage, *(tally.usage for tally in tallies)]
    session.usage = _by_model(item for usage in usages for item in usage.items())
    _total(session)
    return letters


def _total(session: Session) -> None:
    session.total_tokens = min(max((session.tokens or {}).get("total", 0), 0), 2**63 - 1)
