"""The env files that a command may load. What they set gives way to any variable that Venue sets."""

import io
import json
import os
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

_NAME = re.compile(r"^\.env\b|\.env$")


def variables(command: list[str], folder: Path) -> dict[str, Path]:
    """Each variable that they set, with a file that does."""
    from dotenv import dotenv_values

    found: dict[str, Path] = {}
    for path in _files(command, folder):
        with suppress(OSError):  # Nor could the command read it.
            data = path.read_bytes()
            values = dotenv_values(stream=io.StringIO(data.decode(json.detect_encoding(data), "replace")))
            found |= {name: path for name, value in values.items() if value}
    return found


def _files(command: list[str], folder: Path) -> list[Path]:
    """Those that it names, and the nearest to its folder, its script or its module."""
    words = [word.rpartition("=")[2] for word in command]
    modules = (name.replace(".", "/") for flag, name in pairwise(command) if flag == "-m")
    words += [module + ending for module in modules for ending in ("", ".py")]
    named = [*filter(os.path.exists, map(folder.joinpath, words))]  # Path.exists raises on a long word.
    found = [path for path in named if _NAME.search(path.name)]
    for start in (folder, *(path.resolve() for path in named)):
        nearby = ([parent / name for name in (".env", ".env.local")] for parent in (start, *start.parents))
        found += next((paths for paths in nearby if any(map(os.path.isfile, paths))), ())
    return [*filter(os.path.isfile, dict.fromkeys(found))]
