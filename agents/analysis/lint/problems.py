"""A history's problems, and the edits that would mend them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from typing_extensions import TypedDict

from agents.analysis.lint.rules import SOURCES
from agents.errors import Refused
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS, repairs
from agents.formats.wire.draft import Draft, without
from agents.harness.turns import ToolDefinition, Turn, is_record

# The entries in a session's prompt, each with its index in the session.
Indexed = Sequence[tuple[int, Turn]]


class Problem(TypedDict):
    index: int | None  # None for a problem in the tool definitions.
    rule: str
    message: str
    source: str  # The address of the document or report that states the rule.


class Edit(TypedDict):
    index: int
    turn: Turn | None  # None leaves the turn out.


@dataclass(frozen=True)
class Repaired:
    edits: list[Edit]
    insertions: dict[int, list[Turn]]  # New turns, by the index that they go before; that may be the end.
    tools: list[ToolDefinition] | None  # None if the definitions need no change.


def lint(turns: Indexed, setup: Setup, provider: str) -> list[Problem]:
    problems: list[Problem] = [
        {
            "index": repair.get("index"),
            "rule": repair["rule"],
            "message": repair["message"],
            "source": SOURCES[repair["rule"]][provider],
        }
        for repair in _mended(turns, setup, provider).repairs
    ]
    return sorted(problems, key=lambda problem: -1 if problem["index"] is None else problem["index"])


def repair_edits(turns: Indexed, setup: Setup, provider: str) -> Repaired:
    """What a fork needs in order to lint clean. A turn that must move is left out and inserted again."""
    draft = _mended(turns, setup, provider)
    place = {index: position for position, (index, _) in enumerate(turns)}
    stayed: dict[int, Turn] = {}
    insertions: dict[int, list[Turn]] = {}
    waiting: list[Turn] = []
    last = -1
    for index, turn in draft.messages:
        if index is None or place[index] < last:
            waiting.append(turn)
            continue
        last, stayed[index] = place[index], turn
        if waiting:
            insertions[index], waiting = waiting, []
    if waiting:
        insertions[max(place) + 1] = waiting
    edits: list[Edit] = [
        {"index": index, "turn": stayed.get(index)}
        for index, turn in turns
        if not is_record(turn) and stayed.get(index) is not turn
    ]
    return Repaired(edits, insertions, None if draft.tools == (setup.tools or []) else draft.tools)


def _mended(turns: Indexed, setup: Setup, provider: str) -> Draft:
    """The history after only those repairs that this provider is known to demand."""
    if provider not in CODECS:
        raise Refused(f"provider must be one of {', '.join(CODECS)}", field="provider")
    # A summary always gets its lead-in when it is sent, so here it stands as the user's.
    summary: Turn = {"role": "user", "content": "summary"}
    # The recorded model is another provider's, as often as not.
    settings = without(setup.settings or {}, "model")
    messages = [(index, summary if is_record(turn) else turn) for index, turn in turns]
    draft = Draft(provider, [*messages], setup.tools or [], settings, [])
    for mend in repairs.HISTORY:
        trial = replace(draft, messages=[*draft.messages], tools=[*draft.tools], repairs=[])
        mend(trial)
        if found := [repair for repair in trial.repairs if provider in SOURCES.get(repair["rule"], ())]:
            draft = replace(trial, repairs=draft.repairs + found)
    return draft
