"""Recognising a conversation whose program has trimmed, compacted or touched up its history."""

from dataclasses import dataclass

from agents.analysis.recording.marks import SIZE, Marks, find_in
from agents.analysis.recording.requests import Reading
from agents.formats.wire.fields import as_object
from agents.harness.turns import Turn, text_of

_TELLING = 40  # Characters in a reply that another conversation is unlikely to share.
_TELLING_ID = 9  # Local servers number their calls, as in call_0.
_SUMMARY_TURNS = 4  # With more unknown turns than this, it is another conversation.


@dataclass(frozen=True)
class Rewrite:
    # For each of the request's first turns, its position among the known ones, or None for a new one.
    found: list[int | None]
    folded: bool  # Turns left the prompt for good. Otherwise a few were only sent in another form.


def around_last_reply(known: Marks, reading: Reading) -> Rewrite | None:
    """How the request treats the known turns, if it holds their last reply and so carries on from it."""
    sent, end = reading.marks, known.answered
    cut = sent.packed.rfind(known[end - 1 : end].packed) // SIZE + 1
    if not end or not cut or known.startswith(sent[:cut]):
        return None
    reply = reading.turns_from(cut - 1)[0]
    in_context = cut > 1 and end > 1 and sent[cut - 2 : cut] == known[end - 2 : end]
    own_id = any(len(call["id"]) >= _TELLING_ID for call in reply.get("toolCalls", ()))
    if not (in_context or own_id or len(text_of(reply)) >= _TELLING):
        return None
    if sent[cut:].startswith(known[end:]):  # The turns of a call that failed, as when it was too long.
        cut += len(known) - end
    before = sent[:cut]
    if before.roles == known.roles and _only_touched_up(known, before):
        return Rewrite(list(range(cut)), folded=False)
    found = find_in(known, before)
    dropped = set(range(len(known))) - set(found)
    if found.count(None) > min(len(dropped) - 1, _SUMMARY_TURNS):
        return None
    # A reminder that a client adds to the end of each request, and leaves out of the next.
    passing = None not in found and min(dropped) > 0 and b"a" not in known.roles[min(dropped) : end - 1]
    return Rewrite(found, folded=not passing)


def refers_to_last_reply(known: Marks, reading: Reading) -> bool:
    """A Responses client may send a reply back as the ids of its items, which the provider has kept."""
    last = len(known) - 1
    if known.answered != len(known) or reading.marks[:last] != known[:last]:
        return False
    parts = reading.turns_from(last)[0].get("parts", ())
    return any(as_object(part.get("raw")).get("type") == "item_reference" for part in parts)


def retells(sent: Turn, reply: Turn) -> bool:
    """Clients cut a reply's thinking or fences, add to its text, renumber its calls or put them in words."""
    calls, made = ([(c["name"], c["arguments"]) for c in turn.get("toolCalls", ())] for turn in (sent, reply))
    text, said = ("".join(text_of(turn).split()) for turn in (sent, reply))
    if calls:
        return calls == made
    if made:
        return all(name in text for name, _ in made)
    return bool(text and said) and (text in said or said in text)


def _only_touched_up(known: Marks, sent: Marks) -> bool:
    """Clients shorten old results, and add retrieved text to the newest question alone."""
    pairs = enumerate(zip(known.each(), sent.each(), strict=True))
    return all(was == now or was[:1] == b"t" or at == known.answered - 2 for at, (was, now) in pairs)


def afresh(known: Marks, sent: Marks) -> Rewrite:
    """The request starts again, with at most a few of the known turns."""
    found = find_in(known, sent)
    while found and found[-1] is None:
        found.pop()
    return Rewrite(found, folded=True)


def speaks_of_summary(turn: Turn) -> bool:
    return turn["role"] != "tool" and "summar" in text_of(turn).lower()


def quotes(turns: list[Turn], reply: Turn) -> bool:
    """Clients cut a summary's preamble and tags, so its longest last line stands for it."""
    line = max(text_of(reply).strip().splitlines()[-5:], key=len, default="").strip()
    return len(line) >= _TELLING and any(line in text_of(turn) for turn in turns)
