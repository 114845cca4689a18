"""The system prompt, tools and settings that an owner gives a session whose source recorded none.

They fill gaps and never replace what was recorded. Each is marked with where it came from, under
"system", "tools" or "settings.NAME". Call these within `sessions.locked`.
"""

from typing import Any

from agents.formats.transcript import Setup
from agents.models import Session
from agents.store import notes

_SETTING = "settings."

Given = dict[str, tuple[Any, str]]  # By part: its value, and where that came from.


def parts_of(setup: Setup) -> dict[str, Any]:
    whole = {"system": setup.system, "tools": setup.tools}
    settings = {_SETTING + name: value for name, value in (setup.settings or {}).items()}
    return {part: value for part, value in whole.items() if value is not None} | settings


def fill(session: Session, given: Given) -> list[str]:
    """Returns the parts that were missing, and are now supplied."""
    recorded = parts_of(notes.setup_at(session, 0))
    missing = {part: pair for part, pair in given.items() if part not in recorded}
    for part, (value, _) in missing.items():
        if part.startswith(_SETTING):
            for index, settings in {0: {}, **_settings(session)}.items():
                notes.put(session, "settings", {part.removeprefix(_SETTING): value} | settings, index)
        else:
            notes.put(session, part, value)
    if missing:
        marks = notes.get(session, notes.SUPPLIED) or {}
        notes.put(session, notes.SUPPLIED, marks | {part: how for part, (_, how) in missing.items()})
    return list(missing)


def withdraw(session: Session) -> Given:
    """Leave the session as it was recorded. Returns what had been supplied."""
    marks = notes.get(session, notes.SUPPLIED)
    if not marks:
        return {}
    opening = parts_of(notes.setup_at(session, 0))
    given = {part: (opening[part], how) for part, how in marks.items() if part in opening}
    session.notes.filter(key__in=[notes.SUPPLIED, *given], index=0).delete()
    values = {part: value for part, (value, _) in given.items()}
    for index, settings in _settings(session).items():
        recorded = {
            name: value for name, value in settings.items() if values.get(_SETTING + name, ...) != value
        }
        notes.put(session, "settings", recorded or None, index)
    return given


def _settings(session: Session) -> dict[int, dict[str, Any]]:
    found = session.notes.filter(key="settings").values_list("index", "value")
    return {index: settings or {} for index, settings in found}
