import os
import signal
import subprocess
import sys
from argparse import REMAINDER, ArgumentParser
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from agents.errors import Refused
from agents.management import servers
from agents.management.base import VenueCommand
from agents.management.run_report import RunReport, list_calls_ahead, say
from agents.models import Session
from agents.models.agents import OPERATOR
from agents.models.fields import new_id
from agents.proxy import running
from agents.runtime.recording import connecting, replay
from agents.store import held, proxy_keys, sessions, users

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_STOPPED = 3  # The exit status when --no-wait ends the command.


class Command(VenueCommand):
    help = "Run a program and record its model calls, or replay them to it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.usage = "venue record [OPTIONS] -- COMMAND..."
        add = parser.add_argument
        add("--agent", metavar="NAME", help="the agent to record into; it is made if need be")
        add("--break", dest="stop", choices=["request", "response", "off"], help="set its breakpoint first")
        add("--replay", metavar="SESSION", help="answer from this session (its id or link), with no model")
        add("--until", metavar="N", type=int, help="stop the replay at the reply with index N, or the next")
        add("--allow", metavar="TOOL", action="append", default=[], help="replay its calls without asking")
        add("--ignore", metavar="FIELD", action="append", default=[], help="a field that is no difference")
        add("--no-wait", action="store_true", help=f"end with status {_STOPPED} where a call would be held")
        add("--port", type=int, help="for the server, if one has to be started")
        add("command", nargs=REMAINDER, metavar="COMMAND", help="the program and its arguments")

    def handle(self, *args: Any, **options: Any) -> None:
        command = options["command"][options["command"][:1] == ["--"] :]
        if not command:
            raise Refused("Name the command to run, as in: venue record --agent shop -- python my_agent.py")
        source = _find_session(options["replay"], options["agent"]) if options["replay"] else None
        if not source and (options["until"] is not None or options["allow"] or options["ignore"]):
            raise Refused("--until, --allow and --ignore go with --replay SESSION")
        if not (name := options["agent"] or (source and source.agent.name)):
            raise Refused("Name the agent to record into with --agent NAME")
        plan = source and _plan(source, options)
        launch = running.Launch(command, os.environ, Path.cwd())
        launch = launch.for_replay() if plan else launch
        upstreams = launch.upstreams()
        agent = connecting.recorded_agent(OPERATOR, name)
        if options["stop"] == "off":
            held.clear_breakpoint(agent)
        elif options["stop"]:
            held.set_breakpoint(agent, options["stop"], {})

        run = new_id()
        key, row = proxy_keys.create(agent, run=run, upstreams=upstreams, replay=plan and asdict(plan))
        try:
            url = servers.find(key, run) or _start_server(key, run, options["port"])
            if plan:
                list_calls_ahead(plan)
            report = RunReport(row, url)
            # In a session of its own, it can be ended together with whatever it starts.
            process = launch.start(url, key, start_new_session=options["no_wait"])
            status = _watch(process, report, options["no_wait"])
            servers.answers(url, key, run, timeout=60)  # It answers once everything is stored.
            report.finish(command)
        finally:
            proxy_keys.end_run(row)
        raise SystemExit(status)


def _find_session(given: str, agent: str | None) -> Session:
    session_id = sessions.read_id(
        given.partition("?")[0].partition("#")[0].rstrip("/").rpartition("/")[2], "--replay"
    )
    found = Session.objects.filter(agent__owner=OPERATOR, sid=session_id, hidden=False).select_related(
        "agent"
    )
    if session := found.filter(agent__name=agent).first() or found.first():
        return session
    raise Refused(f"No session has the id {session_id}. It is the last part of the session's link.")


def _plan(source: Session, options: dict[str, Any]) -> replay.Replay:
    if options["until"] is not None and not 0 <= options["until"] <= source.size:
        raise Refused(f"--until must be from 0 to {source.size}, the size of that session")
    allow, ignore = (
        [n.strip() for names in options[key] for n in names.split(",")] for key in ("allow", "ignore")
    )
    return replay.Replay(replay.companions(source), options["until"], allow, ignore)


def _start_server(key: str, run: str, port: int | None) -> str:
    url, process_id = servers.start(key, run, port)
    say(f"Started a server, which keeps running until you end it (kill {process_id}).")
    say(f"Sign in at {url}/?{urlencode({'token': users.owner_token()})}")
    return url


def _watch(process: subprocess.Popen[bytes], report: RunReport, no_wait: bool) -> int:
    """The exit status, as a shell would give it."""

    def pass_on(number: int, _: Any) -> None:
        if no_wait and sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        elif not (signal.Signals(number).name in ("SIGINT", "SIGQUIT") and _in_foreground()):
            process.send_signal(number)

    for name in _PASSED_ON:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), pass_on)
    while True:
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(0.1)
            return status if status >= 0 else 128 - status
        if report.update() and no_wait:
            running.stop_group(process)
            return _STOPPED


def _in_foreground() -> bool:
    """A terminal sends Ctrl+C to the command itself, and a second one tells many programs to give up."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb") as terminal:  # noqa: PTH123
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
