"""Finding transcripts on this machine's disk. Only the operator may ask for that."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")
# Claude Code keeps these beside its logs. They are not transcripts.
_COMPANIONS = (".meta.json", "sessions-index.json")
_PASSED_OVER = ("node_modules", "tool-results")

# By program: its name, the variable that moves its home, the usual home, and the folder of logs in it.
PROGRAMS = {
    "claude-code": ("Claude Code", "CLAUDE_CONFIG_DIR", "~/.claude", "projects"),
    "codex": ("Codex", "CODEX_HOME", "~/.codex", "sessions"),
}


def is_transcript(path: Path, folder: Path) -> bool:
    """Whether a file met in a folder is worth reading. A file that the user names is always read."""
    passed_over = any(map(_is_passed_over, path.relative_to(folder).parts))
    return path.name.lower().endswith(SUFFIXES) and not path.name.endswith(_COMPANIONS) and not passed_over


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_passed_over(name)]
        paths = (Path(parent, name) for name in names)
        yield from (path for path in paths if is_transcript(path, folder) and path.is_file())


def oldest_first(paths: Iterable[Path]) -> list[Path]:
    """The order in which to import, so that the newest sessions head the lists."""
    return sorted(paths, key=lambda path: (_modified(path), path))


def logs_folder(program: str) -> Path:
    _, variable, usual, logs = PROGRAMS[program]
    return Path(os.environ.get(variable) or usual).expanduser() / logs


def newest_logs(program: str, count: int) -> list[Path]:
    """That many sessions' logs, each after those of its subagents."""
    logs = [path for path in files_in(logs_folder(program)) if path.suffix == ".jsonl"]
    mains = oldest_first(path for path in logs if "subagents" not in path.parts)[-count:]
    return [
        path for main in mains for path in (*(p for p in logs if main.with_suffix("") in p.parents), main)
    ]


def _is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _PASSED_OVER


def _modified(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
