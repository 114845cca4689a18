"""What `venue import` prints."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents import jsontext
from agents.runtime import address
from agents.runtime.importing import Imported, ImportedSession


def plain(line: str) -> str:
    """Text from a file must not be able to steer the terminal."""
    return jsontext.harmless(line).replace("\n", "\\n")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class Summary:
    said: set[str] | None = None  # While watching: what has been said, which is not said again.
    files: int = 0
    formats: set[str] = field(default_factory=set)
    sessions: list[ImportedSession] = field(default_factory=list)
    warnings: list[tuple[str, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def added(self) -> int:
        return sum(session["added"] for session in self.sessions)

    def add(self, name: str, result: Imported, lists: bool) -> None:
        self.files += 1
        self.formats.add(result["format"])
        self.sessions += result["sessions"]
        self.warnings += [(name, warning) for warning in result["warnings"]]
        changed = any(session["added"] for session in result["sessions"])
        if lists and (changed or self.said is None):
            agent = result["sessions"][0]["agentId"]
            print(plain(f"{name}: {result['format']}, {_amount(result['sessions'])}, in agent {agent}"))
            for warning in result["warnings"]:
                self.warn(f"  warning: {name}: {warning}")

    def refuse(self, message: str) -> None:
        self.errors.append(message)
        self.warn(f"error: {message}")

    def warn(self, line: str) -> None:
        if self.said is None or line not in self.said:
            sys.stdout.flush()
            print(plain(line), file=sys.stderr)
        if self.said is not None:
            self.said.add(line)

    def conclude(self) -> None:
        if self.files + len(self.errors) > 1:
            refused = f" Refused {len(self.errors):,}." if self.errors else ""
            print(f"Imported {counted(self.files, 'file')}: {_amount(self.sessions)}.{refused}")
        agents = {session["agentId"] for session in self.sessions}
        if agents:
            only = self.sessions[0]["sessionId"] if len(self.sessions) == 1 else None
            page = address.url_for(agents.pop(), only) if len(agents) == 1 else "/"
            print(f"With `venue serve` running, open {address.url()}{page}")

    def as_json(self) -> dict[str, Any]:
        """As the import route answers. Several files' results are merged, and their warnings name them."""
        several = self.files + len(self.errors) > 1
        return {
            "format": next(iter(self.formats)) if len(self.formats) == 1 else "mixed",
            "sessions": self.sessions,
            "warnings": [f"{name}: {text}" if several else text for name, text in self.warnings],
            **({"errors": self.errors} if self.errors else {}),
        }


def _amount(sessions: list[ImportedSession]) -> str:
    turns, added = (sum(session[key] for session in sessions) for key in ("turns", "added"))
    news = "" if added >= turns else f" ({added:,} new)" if added else " (nothing new)"
    return f"{counted(len(sessions), 'session')}, {counted(turns, 'turn')}{news}"


@contextmanager
def progress_bar(files: Sequence[Path]) -> Iterator[Callable[[Path], Callable[[float], object]]]:
    """Gives, for each file in turn, the function to tell how much of it is done. Only a terminal shows it."""
    if not sys.stderr.isatty():
        yield lambda path: lambda share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    starts, total = {}, 0
    for path in files:
        size = max(1, path.stat().st_size if path.is_file() else 1)
        starts[path], total = (total, size), total + size
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=total)

        def follow(path: Path) -> Callable[[float], object]:
            start, size = starts[path]
            bar.update(task, description=plain(path.name)[:40], completed=start)
            return lambda share: bar.update(task, completed=start + size * share)

        yield follow
