"""A session as a file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Literal

from agents import config, jsontext
from agents.errors import Refused, TooLarge
from agents.formats.wire import CODECS
from agents.formats.writers.masking import Mask, Replaced
from agents.harness.frame import open_frame
from agents.harness.loop import next_prompt
from agents.harness.request import ModelRequest
from agents.models import Session
from agents.runtime.authority import ADMINISTER, Caller, agent_for
from agents.runtime.call import Call
from agents.runtime.exporting import documents, html
from agents.runtime.stage import set_stage
from agents.runtime.toolbox import Toolbox
from agents.store import sessions
from agents.store.threads import db

Format = Literal["venue", "html", "openai-chat", "openai-responses", "anthropic"]

# By name: what it is called, and what it is for.
FORMATS = {
    "venue": ("Venue", "lossless"),
    "html": ("Web page", "opens offline"),
    "openai-chat": ("OpenAI Chat", "request body"),
    "openai-responses": ("OpenAI Responses", "request body"),
    "anthropic": ("Anthropic Messages", "request body"),
}
MAX_HIDDEN = 100

_WHOLE = {"venue": documents.venue, "html": html.page}
_IN_MEMORY = 4_000_000


@dataclass
class Export:
    name: str
    media_type: str
    file: IO[bytes]  # At its start. Whoever asked for it closes it.
    size: int
    replaced: list[Replaced]
    repairs: list[Any] = field(default_factory=list)  # What a provider's format needed changed.


def find(caller: Caller, agent_name: str, session_id: str) -> Session:
    agent = agent_for(caller, ADMINISTER, agent_name)
    return Call(caller, agent, sessions.find(agent, session_id)).session


def mask_for(wanted: bool, hidden: Sequence[str]) -> Mask | None:
    """Choosing any string to hide also masks keys and e-mail addresses."""
    if len(hidden) > MAX_HIDDEN:
        raise Refused(f"hide takes at most {MAX_HIDDEN} strings", field="hide")
    return Mask(hidden) if wanted or hidden else None


async def export(
    caller: Caller, session: Session, format_: str, mask: Mask | None = None, most_mb: int | None = None
) -> Export:
    """The caller's authority has been checked."""
    if format_ not in FORMATS:
        raise Refused(f"format must be one of {', '.join(FORMATS)}", field="format")
    repairs: list[Any] = []
    if format_ in _WHOLE:
        write = partial(_WHOLE[format_], session, mask)
    else:
        write = partial(_body, await _request(caller, session), format_, mask, repairs)
    file, size = await db(_saved, write(), most_mb)
    if mask and mask.learn():
        file.close()
        file, size = await db(_saved, write(), most_mb)
    suffix = "html" if format_ == "html" else f"{format_}.json"
    name = f"session-{session.sid[:8]}{'-masked' if mask else ''}.{suffix}"
    media_type = "text/html; charset=utf-8" if format_ == "html" else "application/json"
    return Export(name, media_type, file, size, mask.replaced if mask else [], repairs)


async def _request(caller: Caller, session: Session) -> ModelRequest:
    """What the model would be sent at the session's end, so a compaction has taken effect."""
    stage = await set_stage(session.agent, session)
    frame = open_frame(stage.profile.config.flavour, stage.conversation, midway=True)
    conversation = stage.conversation.closed()  # Without the note that asks a live agent to go on.
    frame = replace(frame, conversation=conversation, opening=len(conversation.messages))
    return (await next_prompt(stage.harness(Toolbox(stage, caller)), frame)).request


def _body(request: ModelRequest, format_: str, mask: Mask | None, repairs: list[Any]) -> Iterator[bytes]:
    if mask:
        masked = mask.record({"tools": request.tools, "settings": request.settings})
        request = replace(request, messages=[mask.record(turn) for turn in request.messages], **masked)
    written = CODECS[format_].write_request(request, to_send=False)
    repairs[:] = written.repairs
    yield jsontext.encode(written.body) + b"\n"


def _saved(pieces: Iterable[bytes], most_mb: int | None) -> tuple[IO[bytes], int]:
    file = SpooledTemporaryFile(_IN_MEMORY, dir=str(config.home()))  # noqa: SIM115
    size = 0
    for piece in pieces:
        size += file.write(piece)
        if most_mb and size > most_mb * 2**20:
            file.close()
            raise TooLarge(f"This export is over {most_mb} MB. Use the export route or `venue export`.")
    file.seek(0)
    return file, size
