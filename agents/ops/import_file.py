"""Importing a file that is on the server's own disk."""

import asyncio
from pathlib import Path
from typing import BinaryIO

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
async def import_file(call: Call, args: FileInput) -> importing.Imported:
    """Import a transcript from the machine that runs Venue. Only the operator may: anyone else sends the
    file to POST /api/v1/import."""
    if call.caller.user != OPERATOR:
        raise Forbidden("Only the operator may name a path. Send the file's content instead.", field="path")
    with await asyncio.to_thread(_opened, args.path) as stream:
        return await importing.import_in_turn(call.caller, stream, Path(args.path).name, args.agent)


def _opened(given: str) -> BinaryIO:
    try:
        path = Path(given).expanduser()
        if not (path.is_absolute() and path.is_file()):
            raise Refused("path must be the absolute path of a file", field="path")
        return path.open("rb")
    except (OSError, RuntimeError, ValueError) as error:
        raise Refused(f"path cannot be read: {error}", field="path") from None
