"""The one check that every reader's output passes through."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agents.formats import titles
from agents.formats.pairing import Pairing
from agents.formats.shapes import mend_entry, mend_setup
from agents.formats.transcript import Transcript
from agents.harness.turns import Turn, is_record

_LISTED_PROBLEMS = 20


@dataclass
class _Session:
    size: int
    records: list[int]  # Their indexes.
    pairing: Pairing = field(default_factory=Pairing)
    titled: bool = False
    problems: int = 0


def finish(stretches: Iterable[Transcript]) -> Iterator[Transcript]:
    """The stretches with well-typed entries, complete records, a title, and warnings of what is amiss."""
    unfinished: dict[str, _Session] = {}
    records: dict[str, list[int]] = {}  # Outlives a session, for its branches.
    for stretch in stretches:
        session = unfinished.pop(stretch.key, None)
        if session is None:
            shared = stretch.branch_at or 0
            session = _Session(shared, [i for i in records.get(stretch.parent or "", ()) if i < shared])
        _finish_stretch(stretch, session)
        if session.records:
            records[stretch.key] = session.records
        if not stretch.last:
            unfinished[stretch.key] = session
        yield stretch


def _finish_stretch(stretch: Transcript, session: _Session) -> None:
    problems = session.pairing.problems
    for index, entry in enumerate(stretch.entries, session.size):
        if mistyped := mend_entry(entry):
            problems.append(f"turn {index}: unusable {', '.join(mistyped)}, kept raw")
        if is_record(entry):
            _finish_record(entry, index, session.records)
        session.pairing.see(index, entry)
    session.size += len(stretch.entries)
    for setup in stretch.setups.values():
        if unusable := mend_setup(setup):
            stretch.raw["unusable settings"] = unusable

    if stretch.title is None and not session.titled:
        stretch.title = next(filter(None, map(titles.title_of, stretch.entries)), None)
    session.titled = session.titled or stretch.title is not None

    if stretch.last:
        session.pairing.end()
    listed = problems[: max(0, _LISTED_PROBLEMS - session.problems)]
    session.problems += len(problems)
    problems.clear()
    if stretch.last and session.problems > _LISTED_PROBLEMS:
        listed.append(f"{session.problems - _LISTED_PROBLEMS} more problems with calls or fields")
    stretch.warnings += [text for text in listed if text not in stretch.warnings]  # An export has its own.


def _finish_record(record: Turn, index: int, earlier: list[int]) -> None:
    record["turns"] = index - len(earlier)
    if "kept" in record:
        record["kept"] = sorted({i for i in record["kept"] if i < index and not _holds(earlier, i)})
    earlier.append(index)


def _holds(ordered: list[int], value: int) -> bool:
    position = bisect_left(ordered, value)
    return ordered[position : position + 1] == [value]
