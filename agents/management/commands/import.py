import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from django.core.management.base import CommandError

from agents import config, jsontext
from agents.errors import Refused
from agents.management.base import VenueCommand
from agents.management.import_summary import Summary, progress_bar
from agents.runtime import folders, importing
from agents.runtime.authority import OWNER
from agents.store import imports

_STANDARD_INPUT = Path("-")
_QUIET_MS = 200  # How long a watched folder must be still before its changes are read.


class Command(VenueCommand):
    help = "Import transcripts of any known format. Importing a file again adds only what is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a file, a folder, or - for standard input"
        )
        parser.add_argument(
            "--agent", metavar="NAME", help="made if need be (default: named after what wrote each file)"
        )
        parser.add_argument("--watch", action="store_true", help="go on importing as the files change")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        paths, self.agent = [path.expanduser() for path in options["paths"]], options["agent"]
        if self.agent is not None:
            importing.own_name(OWNER, self.agent)
        imports.sweep()
        try:
            if options["watch"]:
                self._watch(paths, options["json"])
            else:
                self._once(paths, options["json"])
        except KeyboardInterrupt:
            if not options["watch"]:
                raise CommandError("Interrupted. Run it again to go on.", returncode=130) from None

    def _once(self, paths: list[Path], as_json: bool) -> None:
        summary = Summary()
        self._import(_files(paths, summary.refuse), summary, lists=not as_json)
        if not as_json:
            summary.conclude()
        elif summary.files:
            self.stdout.write(jsontext.harmless(jsontext.dumps(summary.as_json())))
        if summary.errors:
            sys.exit(1)

    def _watch(self, paths: list[Path], as_json: bool) -> None:
        if _STANDARD_INPUT in paths:
            raise Refused("--watch needs a file or a folder, not standard input")
        if missing := next((path for path in paths if not path.exists()), None):
            raise Refused(f"{missing}: no such file or folder")
        said: set[str] = set()
        for files in _changes([path.resolve() for path in paths]):
            summary = Summary(said)
            self._import(files, summary, lists=not as_json)
            if as_json and summary.added:
                self.stdout.write(jsontext.harmless(jsontext.dumps(summary.as_json())))
            summary.warn("Watching for changes. Press Ctrl+C to stop.")
            self.stdout.flush()

    def _import(self, files: Sequence[Path], summary: Summary, lists: bool) -> None:
        with progress_bar(files) as follow:
            for path in files:
                name = "standard input" if path == _STANDARD_INPUT else str(path)
                try:
                    with _opened(path) as stream:
                        result = importing.import_file(OWNER, stream, name, self.agent, follow(path))
                except Refused as refusal:
                    summary.refuse(str(refusal))
                except OSError as error:
                    summary.refuse(f"{name}: {error.strerror}")
                else:
                    summary.add(name, result, lists)


def _files(paths: list[Path], refuse: Callable[[str], None]) -> list[Path]:
    files = []
    for path in paths:
        found = folders.oldest_first(folders.files_in(path)) if path.is_dir() else [path]
        if not found:
            refuse(f"{path}: the folder holds no file that ends in {', '.join(folders.SUFFIXES)}")
        files += found
    return list(dict.fromkeys(files))


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """Readers go over a file more than once, so a pipe is copied first."""
    with sys.stdin.buffer if path == _STANDARD_INPUT else path.open("rb") as stream:
        if stream.seekable():
            yield stream
            return
        with TemporaryFile(dir=config.home()) as copy:
            shutil.copyfileobj(stream, copy)
            yield copy


def _changes(paths: list[Path]) -> Iterator[list[Path]]:
    """All the files, and then each set of them that changed."""
    from watchfiles import Change, watch

    watched = [path for path in paths if path.is_dir()]

    def is_wanted(path: Path) -> bool:
        return path in paths or any(f in path.parents and folders.is_transcript(path, f) for f in watched)

    # A file is watched through its folder, because programs save by replacing it.
    roots = {path if path in watched else path.parent for path in paths}
    changes = watch(
        *roots,
        watch_filter=lambda _, name: is_wanted(Path(name)) or bool(watched and Path(name).is_dir()),
        recursive=bool(watched),
        step=_QUIET_MS,
        rust_timeout=_QUIET_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    next(changes)  # The watch has now begun, so nothing written from here on is missed.
    yield _files(paths, refuse=lambda message: None)
    for batch in changes:
        changed = {Path(name) for _, name in batch}
        # No event names a file that was in a new folder before the watch reached it.
        added = (Path(name) for change, name in batch if change == Change.added)
        changed.update(file for folder in added for file in folders.files_in(folder))
        written = (path for path in changed if is_wanted(path) and path.is_file() and path.stat().st_size)
        if files := folders.oldest_first(written):
            yield files
