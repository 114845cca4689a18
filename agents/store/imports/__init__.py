"""Storing what was read from a file or a trace."""

from collections.abc import Iterable

from django.db import transaction

from agents.formats.transcript import Transcript
from agents.models import Agent, Session
from agents.store import notes, sessions


def store(agent: Agent, transcripts: Iterable[Transcript]) -> list[Session]:
    stored: dict[str, Session] = {}
    with transaction.atomic():
        for stretch in transcripts:
            if stretch.key not in stored:
                stored[stretch.key] = sessions.create(agent, title=stretch.title, program=stretch.program)
            session = stored[stretch.key]
            for index, setup in stretch.setups.items():
                notes.put_setup(session, setup, index)
            sessions.append(session, stretch.entries)
    return list(stored.values())
