"""Finding check files, running each against its agent or command, and accepting new results."""

import asyncio
import os
import shlex
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from agents.analysis.checks import snapshot, yamltext
from agents.analysis.checks.reports import Result
from agents.analysis.checks.shape import SUFFIXES, Check, read_check
from agents.analysis.checks.snapshot import Seen
from agents.errors import Refused
from agents.harness.profile import Profile, Tool
from agents.runtime import served
from agents.runtime.catalog import AGENT_PREFIX
from agents.runtime.checks import rates, scratch, sources, stepping
from agents.runtime.spending import Spender
from agents.store.threads import db

_NOT_SEARCHED = ("node_modules", "site-packages")

# Runs a check's command in a folder. Gives what it sent, and the profile that names its provider.
Play = Callable[[Check, Path], Awaitable[tuple[Seen, Profile]]]


def find(paths: Sequence[Path]) -> list[Path]:
    """A path that is no folder is taken as a check, whatever its name and even if it is missing."""
    found = []
    for path in paths:
        found += [] if path.is_dir() else [path]
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_SEARCHED)
            checks = (name for name in sorted(names) if name.lower().endswith(SUFFIXES) and name[0] != ".")
            found += (Path(folder, name) for name in checks)
    return list(dict.fromkeys(found))


@dataclass
class Verifier:
    play: Play
    spender: Spender
    announce: Callable[[str], None]
    allow_commands: bool = False
    allow_tools: Sequence[str] = ()  # Names, or patterns such as read_*.
    accept: bool = False
    _profiles: dict[Path, Profile] = field(default_factory=dict)

    async def verify(self, path: Path) -> Result:
        start, document, name = time.perf_counter(), None, ""
        try:
            document = yamltext.load(await asyncio.to_thread(path.read_bytes))
            check = read_check(document.value)
            name = check.name or ""
            result = await self._judge(path, document, check)
        except OSError as error:
            result = Result("", "", "error", f"{path}: {error.strerror}")
        except Refused as refusal:
            line = document.line_of(refusal.field) if document else getattr(refusal, "line", 1)
            result = Result("", "", "error", f"{path}:{line}: {refusal}")
        return replace(result, path=str(path), name=name, seconds=time.perf_counter() - start)

    async def _judge(self, path: Path, document: yamltext.Document, check: Check) -> Result:
        expect = document.value.get("expect") or {}
        empty = snapshot.is_empty(expect)
        if empty and not self.accept:
            raise Refused("this check expects nothing. Run it with --accept to fill that in.", field="expect")
        seen, profile = await self._run(check, path.parent)
        broken = snapshot.broken_claims(check, seen)
        if check.rate:
            broken += await rates.shortfall(
                check, profile, seen.request, self.spender, lambda text: self.announce(f"{path}: {text}")
            )
        diffs = [] if empty else snapshot.differences(check, seen, expect)
        if self.accept and not broken and (empty or diffs):
            new = snapshot.expectation(check, seen) if empty else snapshot.accepted(check, seen, expect)
            await asyncio.to_thread(path.write_bytes, document.with_key("expect", new))
            return Result("", "", "accepted", "\n".join(diffs))
        return Result("", "", "failed" if broken or diffs else "passed", "\n".join(broken + diffs))

    async def _run(self, check: Check, folder: Path) -> tuple[Seen, Profile]:
        if check.command:
            reason = f"this runs {shlex.join(check.command)}, whose tools run for real"
            self._require(reason, "command", True, check.replayed_tools)
            return await self.play(check, folder)
        profile = await self._profile(folder / (check.agent or "").replace("\\", "/"))

        async def permit(tool: Tool) -> None:
            self._require(
                f"results has nothing for {tool.name}, so it would run", "reply", False, [tool.name]
            )
            await db(scratch.stock, check.workspace, [])

        return (await stepping.step(check, profile, permit))[0], profile

    async def _profile(self, path: Path) -> Profile:
        if path not in self._profiles:
            name, config = sources.read_agent(path)
            tools = [entry.operation.removeprefix("/") for entry in config.tools]
            if any(tool.startswith(served.PREFIX) for tool in tools):
                self._require("listing this agent's tools starts its tool servers", "agent", True, ())
            if others := [tool for tool in tools if tool.startswith(AGENT_PREFIX)]:
                await db(scratch.stock, {}, others)
            self._profiles[path] = await sources.profile_of(name, config)
        return self._profiles[path]

    def _require(self, reason: str, field: str, command: bool, tools: Iterable[str]) -> None:
        barred = (name for name in tools if not any(fnmatchcase(name, ok) for ok in self.allow_tools))
        flags = [f"--allow-tool {shlex.quote(name)}" for name in dict.fromkeys(barred)]
        if flags := ["--allow-commands"] * (command and not self.allow_commands) + flags:
            raise Refused(f"{reason}. To allow that, add {' '.join(flags)}", field=field)
