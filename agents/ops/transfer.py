"""Getting a session in and out, for clients that have no files to send or save."""

from io import BytesIO
from typing import Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.formats.writers.masking import Replaced
from agents.models import Job
from agents.ops.shapes import NotNull, SessionInput
from agents.runtime import exporting, importing
from agents.runtime.authority import ADMINISTER, OWN
from agents.runtime.call import Call
from agents.runtime.importing import Imported
from agents.runtime.registry import Input, operation
from agents.store.threads import db

_LARGEST_MB = 16


class ImportInput(Input):
    content: NotNull = Field(description="The transcript: a file's text, or its JSON.")
    agent: str | None = Field(
        None, description="The agent to hold it, made if need be. Default: named after what wrote the file."
    )


class ExportInput(SessionInput):
    format: exporting.Format = "venue"
    mask: bool = Field(False, description="Replace keys, e-mail addresses and attachments with placeholders.")
    hide: list[str] = Field([], description="Further strings to replace. Giving any turns `mask` on.")


class ExportOutput(TypedDict):
    content: Any
    replaced: NotRequired[list[Replaced]]
    repairs: NotRequired[list[Any]]


@operation(
    "v/ops/session/import",
    "Import a transcript",
    OWN,
    example={"agent": "pasted", "content": [{"role": "user", "content": "Is the pass open today?"}]},
)
async def import_transcript(call: Call, args: ImportInput) -> Imported:
    """Store a transcript as sessions that you can step. Its format is recognised by its structure, and
    nothing in it runs. Importing it again adds only what is new, which `added` counts."""
    if call.job:  # The job belongs to no one session, so deleting them would leave this copy behind.
        await db(Job.objects.filter(pk=call.job.pk).update, input={"agent": args.agent})
    text = args.content.encode(errors="backslashreplace") if isinstance(args.content, str) else None
    stream = BytesIO(jsontext.encode(args.content) if text is None else text)
    return await importing.import_in_turn(call.caller, stream, "content", args.agent)


@operation("v/ops/session/export", "Export a session", ADMINISTER, state="any", read_only=True)
async def export_session(call: Call, args: ExportInput) -> ExportOutput:
    """A session in Venue's lossless format, as a provider's request body, or as the text of a web page.
    `replaced` lists what masking took out, and `repairs` what a provider's format needed changed."""
    mask = exporting.mask_for(args.mask, args.hide)
    export = await exporting.export(call.caller, call.session, args.format, mask, _LARGEST_MB)
    with export.file as file:
        text = file.read().decode()
    output: ExportOutput = {"content": text if args.format == "html" else jsontext.loads(text)}
    if mask:
        output["replaced"] = export.replaced
    if export.repairs:
        output["repairs"] = export.repairs
    return output
