"""Importing a file that is on the server's own disk."""

from pathlib import Path

from pydantic import Field

from agents.errors import Forbidden, Refused
from agents.models.agents import OPERATOR
from agents.runtime import importing
from agents.runtime.authority import OWN
from agents.runtime.call import Call
from agents.runtime.registry import Input, operation


class FileInput(Input):
    path: str = Field(description="An absolute path on the machine that runs Venue.")
    agent: str | None = Field(None, description="Default: one named after the program that wrote the file.")


@operation("v/ops/session/import-file", "Import a file by its path", OWN, job=True)
def import_file(call: Call, args: FileInput) -> importing.Imported:
    """Import a transcript from the machine that runs Venue. Only the operator may: anyone else sends the
    file to POST /api/v1/import."""
    if call.caller.user != OPERATOR:
        raise Forbidden("Only the operator may name a path. Send the file's content instead.", field="path")
    try:
        path = Path(args.path).expanduser()
        if not (path.is_absolute() and path.is_file()):
            raise Refused("path must be the absolute path of a file", field="path")
        stream = path.open("rb")
    except (OSError, RuntimeError) as error:
        raise Refused(f"path cannot be read: {error}", field="path") from None
    with stream:
        return importing.import_file(call.caller, stream, path.name, args.agent)
