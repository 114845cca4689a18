"""Finding the session that a request belongs to, and storing the turns that are new to it."""

from dataclasses import dataclass

from agents import jsontext
from agents.analysis.recording import rewrites
from agents.analysis.recording.likeness import steady
from agents.analysis.recording.marks import SIZE, Marks, number
from agents.analysis.recording.requests import Reading
from agents.formats.transcript import Setup
from agents.harness.turns import Turn, text_of
from agents.harness.world import now_ms
from agents.models import Session
from agents.models.proxy import ProxyKey, Track
from agents.runtime.recording import attempts
from agents.store import deltas, forks, notes, sessions, tally, tracks
from agents.store.history import History, history_of

ALTERED = "altered"  # A note: from here on, the program sent some earlier turns in another form.


@dataclass
class Place:
    """Where a request goes. Its first `shared` turns are those of the track."""

    track: Track | None
    shared: int = 0
    rewrite: rewrites.Rewrite | None = None

    @property
    def branches(self) -> bool:
        return bool(self.track and not self.rewrite and self.shared < len(tracks.marks_of(self.track)))


def find(key: ProxyKey, name: str | None, reading: Reading) -> Place:
    """Call it, and `store`, within `tracks.exclusive`."""
    sent = reading.marks
    exact = tracks.by("whole", key, name, sent, sent[: sent.answered] or sent)
    for track in sorted(exact, key=lambda track: -len(track.marks)):
        if _related(track, key, reading, shared := len(tracks.marks_of(track))):
            return Place(track, shared)

    alike = [Place(track, _shared(track, sent)) for track in tracks.by("first", key, name, sent[:1])]
    alike.sort(key=lambda place: (-place.shared, place.branches))
    nearest = next((p for p in alike if p.track and _related(p.track, key, reading, p.shared)), None)
    if nearest and (not nearest.branches or nearest.shared == len(sent)):
        return nearest

    shared = nearest.shared if nearest else 0
    if nearest and nearest.track and rewrites.refers_to_last_reply(tracks.marks_of(nearest.track), reading):
        return Place(nearest.track, shared + 1)
    if nearest and nearest.track and _retells_last_reply(nearest.track, reading, shared):
        return Place(nearest.track, shared + 1, rewrites.Rewrite(list(range(shared + 1)), folded=False))
    if sent.answered > shared:
        for track in tracks.by("last", key, name, sent[: sent.answered][-1:]):
            rewrite = rewrites.around_last_reply(tracks.marks_of(track), reading)
            if rewrite and not _is_handed_on(track, reading, len(rewrite.found)):
                return Place(track, len(rewrite.found), rewrite)
    restarted = _summarised(key, name, reading.turns_from(shared))
    if restarted := restarted or (name and not nearest and next(tracks.latest(key, name), None)) or None:
        rewrite = rewrites.afresh(tracks.marks_of(restarted), sent)
        return Place(restarted, len(rewrite.found), rewrite)
    return nearest or Place(None)


def _shared(track: Track, sent: Marks) -> int:
    return deltas.common_start(bytes(track.marks), sent.packed) // SIZE


def _related(track: Track, key: ProxyKey, reading: Reading, shared: int) -> bool:
    """Two runs, or two agents of one program, may open with the same words and share nothing else."""
    if track.name or reading.marks[:shared].answered:
        return True
    same_run = track.key_id == key.pk and shared > 0
    return same_run and steady(notes.get(track.session, "system", 0)) == steady(reading.setup.system)


def _retells_last_reply(track: Track, reading: Reading, shared: int) -> bool:
    known = tracks.marks_of(track)
    if not (len(known) == known.answered == shared + 1 and reading.marks.roles[shared : shared + 1] == b"a"):
        return False
    return rewrites.retells(reading.turns_from(shared)[0], tracks.view_of(track).entry(shared))


def _is_handed_on(track: Track, reading: Reading, size: int) -> bool:
    """Another agent, such as a judge, is given the track's last reply after words of its own."""
    alike = set(reading.marks[:size].each()) & set(tracks.marks_of(track).each())
    is_alone = size > 1 and len(alike) == 1
    return is_alone and steady(notes.get(track.session, "system") or "") != steady(reading.setup.system or "")


def _summarised(key: ProxyKey, name: str | None, turns: list[Turn]) -> Track | None:
    """The conversation that has just asked for the summary which these turns quote."""
    if quoting := [turn for turn in turns[:50] if rewrites.speaks_of_summary(turn)]:
        for track in tracks.latest(key, name):
            if tracks.marks_of(track).roles.count(b"a") > 1:
                question, reply = tracks.view_of(track)[-2:].entries()
                if rewrites.speaks_of_summary(question) and rewrites.quotes(quoting, reply):
                    return track
    return None


def store(place: Place, key: ProxyKey, name: str | None, reading: Reading, reply: list[Turn]) -> Track:
    """Bring the session up to the request and its reply. The caller then saves the track."""
    track, shared = place.track, place.shared
    if track is None:
        title = f"Replay: {name or tally.opening(reading.turns) or ''}" if key.replay else name
        track = Track(session=sessions.create(key.agent, title=title, program="proxy"), name=name)
    elif place.branches:
        track = _branch(track, shared)
    elif track.failure:
        shared += attempts.settle_failure(
            track, None if place.rewrite else reading.marks[shared : shared + 1]
        )
    if place.rewrite:
        track.spans = _rewritten(track, place.rewrite, reading).spans
    session, new = track.session, reading.turns_from(shared)
    _note_setup(track, reading, session.size + len(new))
    track.spans = (tracks.view_of(track) + _append(session, [*map(_stamped, new), *reply])).spans
    return track


def _stamped(turn: Turn) -> Turn:
    return {**turn, "ts": now_ms()} if turn["role"] == "user" else turn


def _append(session: Session, entries: list[Turn]) -> History:
    start = session.size
    if entries:
        sessions.append(session, entries)
    return history_of(session)[start:]


def _branch(parent: Track, shared: int) -> Track:
    source, view = parent.session, tracks.view_of(parent)[:shared]
    last = history_of(source).index_of(view.spans[-1][1] - 1) if shared else None
    if last is not None and last >= source.context_start:
        session = forks.fork(source, forks.Changes(last + 1))
    else:  # It parts from the turns that a compaction kept, so it has only those.
        session = sessions.create(source.agent, title=source.title, program=source.program, parent=source)
        sessions.rewrite(session, [view])
    session.relation = "branch"
    session.save(update_fields=["relation"])
    return Track(session=session, name=parent.name, spans=view.spans)


def _rewritten(track: Track, rewrite: rewrites.Rewrite, reading: Reading) -> History:
    """Note what the program did to its history. Returns the entries of the turns that it now starts with."""
    session, known = track.session, list(tracks.view_of(track).ids())
    unknown = [reading.turns[at] for at, found in enumerate(rewrite.found) if found is None]
    fresh = _append(session, unknown).ids()
    ids = [next(fresh) if found is None else known[found] for found in rewrite.found]
    if rewrite.folded:
        history = history_of(session)
        summary = unknown or [t for t in reading.turns_from(len(ids))[:50] if rewrites.speaks_of_summary(t)]
        record: Turn = {
            "summary": "\n\n".join(map(text_of, summary)) or "The program left earlier turns out.",
            "turns": 0,
            "created": now_ms(),
            "kept": [index for index in map(history.index_of, ids) if index is not None],
            "silent": True,
        }
        sessions.append(session, [record])
    elif not notes.get(session, ALTERED):
        notes.put(session, ALTERED, True, session.size)
    return History.of((entry_id, entry_id + 1) for entry_id in ids)


def _note_setup(track: Track, reading: Reading, index: int) -> None:
    setup = reading.setup
    digest = number(jsontext.encode([setup.system, setup.tools, setup.settings]))
    if digest == track.setup:
        return
    track.setup = digest
    if not track.session.notes.filter(key="settings").exists():
        index = 0
    elif setup.system is None and not reading.follows and notes.get(track.session, "system", index):
        setup = Setup("", setup.tools, setup.settings)
    notes.put_setup(track.session, setup, index)
